"""drf-spectacular's generator, with what all operations share: tokens, refusals and repeats."""

from typing import Any, NotRequired, TypedDict

from drf_spectacular import generators, openapi
from drf_spectacular.extensions import (
    OpenApiAuthenticationExtension,
    OpenApiSerializerFieldExtension,
)
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import Direction, OpenApiParameter
from rest_framework.permissions import SAFE_METHODS
from rest_framework.serializers import JSONField

from corax_web.accounts.authentication import TokenAuthentication
from corax_web.openapi.typed import Schema, schema_of
from referrals.api import idempotency
from referrals.api.base import ViewSet
from referrals.api.bodies import JSON_FIELDS
from referrals.api.errors import NOT_FOUND

REFUSALS = {
    "400": "Bad input.",
    "401": "No token, or one that is unknown or revoked.",
    "403": "Your account may not do this.",
    "404": NOT_FOUND,
    "409": "It comes too early or too late.",
}
REFUSALS_OF_A_BODY = {"413": "The request is too large.", "415": "The body is of another type."}
IDEMPOTENCY_KEY = OpenApiParameter(
    idempotency.HEADER,
    location="header",
    description="Unique text, such as a UUID. For a day, a repeat with it gets the first reply.",
)


class Refusal(TypedDict):
    detail: str
    fields: NotRequired[dict[str, Any]]


class BearerToken(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> Schema:
        return {"type": "http", "scheme": "bearer", "description": "Made on your account page."}


class StoredJson(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = JSONField

    def map_serializer_field(self, auto_schema: openapi.AutoSchema, direction: Direction) -> Schema:
        return schema_of(JSON_FIELDS.get(self.target.field_name, Any))


class AutoSchema(openapi.AutoSchema):
    def get_tags(self) -> list[str]:
        """By the area that serves it. By address, half would be under "studies"."""
        return [self.view.__module__.removesuffix(".api").rpartition(".")[2]]

    def get_summary(self) -> str:
        return self.get_description().partition(". ")[0].removesuffix(".")

    def get_override_parameters(self) -> list[Any]:
        takes_key = self.method not in SAFE_METHODS and isinstance(self.view, ViewSet)
        return [IDEMPOTENCY_KEY] if takes_key else []

    def get_operation(self, *args: Any, **kwargs: Any) -> Schema | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            refusal = ResolvedComponent(  # type: ignore[no-untyped-call]
                "Refusal", ResolvedComponent.SCHEMA, schema_of(Refusal), Refusal
            )
            self.registry.register_on_missing(refusal)
            content = {"application/json": {"schema": refusal.ref}}
            reasons = REFUSALS | (REFUSALS_OF_A_BODY if "requestBody" in operation else {})
            for status, why in reasons.items():
                operation["responses"].setdefault(status, {"description": why, "content": content})
        return operation


class Generator(generators.SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        """Views are declared on a light class, so that the site starts without `AutoSchema`."""
        view = super().create_view(callback, method, request)  # type: ignore[no-untyped-call]
        declared = [
            each for each in view.schema.__class__.__mro__ if each not in AutoSchema.__mro__
        ]
        schema = type("Schema", (*declared, AutoSchema), {})()
        self._set_schema_to_view(view, schema)  # type: ignore[no-untyped-call]
        return view
