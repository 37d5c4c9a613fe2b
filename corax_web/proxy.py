"""Who sent a request that came through a reverse proxy."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str | None:
    """What the outermost of our proxies saw. Anything before that is the client's own claim."""
    peer: str | None = request.META.get("REMOTE_ADDR")
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), peer or ""]
    try:
        return str(ip_address(hops[-1 - settings.CORAX_PROXIES].strip()))
    except (IndexError, ValueError):
        return peer
