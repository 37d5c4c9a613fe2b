from functools import cache
from typing import Any

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt, ensure_csrf_cookie
from django.views.decorators.http import require_safe
from drf_spectacular.settings import spectacular_settings
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from referrals.api.errors import NOT_FOUND


@cache
def generated() -> Any:
    return spectacular_settings.DEFAULT_GENERATOR_CLASS().get_schema(public=True)


@extend_schema(exclude=True)
@api_view(["GET"])
def schema(request: Request) -> Response:
    return Response(generated())


@require_safe
@ensure_csrf_cookie
@csp_update({"img-src": ["'self'", "data:"]})  # Swagger UI's style sheet holds its icons.
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


@csrf_exempt
@login_not_required
def unknown(request: HttpRequest, rest: str) -> JsonResponse:
    """A script gets JSON for a wrong address too."""
    return JsonResponse({"detail": NOT_FOUND}, status=404)


urlpatterns = [
    path("schema/", schema, name="schema"),
    path("docs/", docs, name="api-docs"),
    path("<path:rest>/", unknown, name="api-unknown"),
]
