"""Lets `extend_schema` take the dataclass or TypedDict that a reply is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from enum import Enum
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints, is_typeddict

from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import Direction

Schema = dict[str, Any]


def is_record(hint: Any) -> bool:
    return is_dataclass(hint) or is_typeddict(hint)


def schema_of(hint: Any) -> Schema:
    """
    >>> schema_of(list[int] | None)
    {'anyOf': [{'type': 'array', 'items': {'type': 'integer'}}, {'type': 'null'}]}
    """
    origin, inner = get_origin(hint), get_args(hint)
    if is_record(hint):
        properties = {name: schema_of(own) for name, own in get_type_hints(hint).items()}
        required = [
            name for name in properties if name in getattr(hint, "__required_keys__", properties)
        ]
        return {"type": "object", "properties": properties, "required": required}
    if origin in (Union, UnionType):
        return {"anyOf": [schema_of(each) for each in inner]}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": schema_of(inner[1])}
    if origin in (list, Sequence) or inner[1:] == (...,):
        return {"type": "array", "items": schema_of(inner[0])}
    if isinstance(hint, type) and issubclass(hint, tuple):
        origin, inner = tuple, tuple(get_type_hints(hint).values())
    if origin is tuple:
        size = dict.fromkeys(["minItems", "maxItems"], len(inner))
        return {"type": "array", "items": schema_of(reduce(or_, inner)), **size}
    return schema_of_scalar(hint)


def schema_of_scalar(hint: Any) -> Schema:
    if isinstance(hint, type) and issubclass(hint, Enum):
        return {"type": "string", "enum": [member.value for member in hint]}
    special: dict[Any, Schema] = {NoneType: {"type": "null"}, Any: {}, object: {}}
    if hint in special:
        return special[hint]
    return dict(resolve_type_hint(hint))  # type: ignore[no-untyped-call]


class TypedBody(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = object

    @classmethod
    def _matches(cls, instance: object) -> bool:
        return is_record(instance)

    def get_name(self, auto_schema: AutoSchema, direction: Direction) -> str:
        return f"{self.target.__name__}Body"

    def map_serializer(self, auto_schema: AutoSchema, direction: Direction) -> Schema:
        return schema_of(self.target)
