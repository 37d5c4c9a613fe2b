"""The limits on a request, the secret key, and what browsers are told to enforce."""

from urllib.parse import urlsplit

from corax.errors import InputError
from corax_web.data_folder import HOW_TO_MAKE_A_KEY, given_secret_key, stored_secret_key
from corax_web.settings.environment import DATA_DIR, PUBLIC_URL, S3_BUCKET, counted

MAX_REQUEST_BYTES = 512_000_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 20_000_000

# Processes with a bucket share no data folder, so each would generate a key of its own.
if S3_BUCKET and not given_secret_key():
    raise InputError(
        f"with CORAX_S3_BUCKET, give every process the same CORAX_SECRET_KEY; {HOW_TO_MAKE_A_KEY}"
    )
SECRET_KEY = given_secret_key() or stored_secret_key(DATA_DIR)

ALLOWED_HOSTS = ["127.0.0.1", "localhost", urlsplit(PUBLIC_URL).hostname or "localhost"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []

# CoRaX speaks no TLS itself, so an https address means that a proxy stands in front.
BEHIND_TLS = PUBLIC_URL.startswith("https:")
CORAX_PROXIES = counted("CORAX_PROXIES", default=int(BEHIND_TLS))
AXES_CLIENT_IP_CALLABLE = "corax_web.proxy.client_address"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
if BEHIND_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    # Health checks do not come through the proxy.
    SECURE_REDIRECT_EXEMPT = [r"^healthz(/site)?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
