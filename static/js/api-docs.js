// Swagger UI, on the site's own schema.

const domNode = document.getElementById("operations");

const labelled = (TextArea, { React }) => (props) =>
  React.createElement(TextArea, { ...props, "aria-label": "Request body" });

document.documentElement.classList.add("dark-mode");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  defaultModelsExpandDepth: -1,
  // Highlighting sets inline styles, which the content security policy forbids.
  syntaxHighlight: false,
  validatorUrl: null,
  plugins: [() => ({ wrapComponents: { TextArea: labelled } })],
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = document.querySelector("[name=csrfmiddlewaretoken]").value;
    return request;
  },
});
