"""The limits on a request, the secret key, and what browsers are told to enforce."""

import os
from urllib.parse import urlsplit

from corax_web.data_folder import stored_secret_key
from corax_web.settings.environment import DATA_DIR, PUBLIC_URL

MAX_REQUEST_BYTES = 512_000_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 20_000_000

SECRET_KEY = os.environ.get("CORAX_SECRET_KEY") or stored_secret_key(DATA_DIR)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", urlsplit(PUBLIC_URL).hostname or "localhost"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
