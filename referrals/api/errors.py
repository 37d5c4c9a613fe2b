"""Every refusal has a `detail` that a person can read."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import Http404
from rest_framework import status, views
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response

from corax.errors import InputError
from referrals.errors import ConflictError

NOT_FOUND = "This does not exist, or you have no role that may reach it."


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case ConflictError():
            return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
        case InputError():
            return Response({"detail": str(error)}, status.HTTP_400_BAD_REQUEST)
        case Http404():
            return Response({"detail": NOT_FOUND}, status.HTTP_404_NOT_FOUND)
        case RequestDataTooBig() | TooManyFieldsSent() | TooManyFilesSent():
            detail = f"The request is too large: it may hold {limit_of(error)}. Send it in parts."
            return Response({"detail": detail}, status.HTTP_413_REQUEST_ENTITY_TOO_LARGE)
        case ValidationError():
            body = {"detail": " ".join(sentences(error.detail)), "fields": error.detail}
            return Response(body, status.HTTP_400_BAD_REQUEST)
    return views.exception_handler(error, context)


def limit_of(error: Exception) -> str:
    if isinstance(error, TooManyFieldsSent):
        return f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields"
    if isinstance(error, TooManyFilesSent):
        return f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files"
    return f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 1e6:g} MB besides files"


def sentences(detail: object) -> Iterator[str]:
    if isinstance(detail, dict):
        for field, problems in detail.items():
            prefix = "" if field == "non_field_errors" else f"{field}: "
            yield from (prefix + sentence for sentence in sentences(problems))
    elif isinstance(detail, list):
        for problem in detail:
            yield from sentences(problem)
    else:
        yield str(detail)
