# One image for the site and the workers. PyTorch's wheels bring CUDA, so it serves a GPU too.
FROM python:3.11-slim-trixie AS build
WORKDIR /source
COPY requirements.lock pyproject.toml ./
RUN sed -n '/^uv==/,/[^\\]$/p' requirements.lock > installer.txt \
    && pip install --no-cache-dir --require-hashes -r installer.txt
# uv holds each package to the lock's version and hashes. The tools for development stay out.
RUN python -m venv --without-pip /opt/corax \
    && uv pip install --python /opt/corax --no-cache --compile-bytecode \
        -r pyproject.toml --all-extras -c requirements.lock
COPY . .
RUN uv pip install --python /opt/corax --no-cache --compile-bytecode --no-deps .

FROM python:3.11-slim-trixie
COPY --from=build /opt/corax /opt/corax
RUN useradd --uid 10001 --home-dir /data --no-create-home corax \
    && install --directory --owner corax --group corax --mode 700 /data
# Downloaded models go under the home folder, and so are kept with the data.
ENV PATH=/opt/corax/bin:$PATH CORAX_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["corax", "serve", "--host", "0.0.0.0", "--port", "8000"]
