"""What several groups of settings take from the environment."""

import os
import re

from corax.errors import InputError
from corax_web.data_folder import data_folder

DATA_DIR = data_folder()
S3_BUCKET = os.environ.get("CORAX_S3_BUCKET", "")
# Browsers name an origin in lower case, and without the usual port.
PUBLIC_URL = os.environ.get("CORAX_PUBLIC_URL", "").strip().rstrip("/").lower()
PUBLIC_URL = re.sub(r"^(https://.+):443$|^(http://.+):80$", r"\1\2", PUBLIC_URL)
if PUBLIC_URL and not re.fullmatch(r"https?://[^/?#@\s]+", PUBLIC_URL):
    raise InputError("CORAX_PUBLIC_URL must be like https://corax.example.org, without a path")


def listed(name: str) -> list[str]:
    return [item.strip() for item in os.environ.get(name, "").split(";") if item.strip()]


def counted(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal():
        raise InputError(f"{name} must be a whole number")
    return int(value)
