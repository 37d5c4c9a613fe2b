"""The log: JSON lines on standard error, or plain ones if that is a terminal."""

import os

from corax.errors import InputError
from corax_web.logs import is_news

LOG_LEVEL = (os.environ.get("CORAX_LOG_LEVEL") or "WARNING").upper()
if LOG_LEVEL not in ("INFO", "WARNING", "ERROR"):
    raise InputError("CORAX_LOG_LEVEL must be INFO, WARNING or ERROR")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "private": {"()": f"corax_web.logs.{'Readable' if os.isatty(2) else 'Structured'}"}
    },
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "private", "level": LOG_LEVEL}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "corax_web": {"level": LOG_LEVEL},
        "referrals": {"level": LOG_LEVEL},
        # Without Django's own handlers, one of which would mail whole requests.
        "django": {"handlers": [], "level": "WARNING"},
        # Refused requests, progress bars and remarks on users' files are no fault of the site's.
        "django.request": {"level": "ERROR", "filters": [is_news]},
        "waitress.queue": {"level": "ERROR"},
        "celery.redirected": {"level": "ERROR"},
        "py.warnings": {"level": "ERROR"},
        "pydicom": {"level": "ERROR"},
    },
}
