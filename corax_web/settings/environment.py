"""What several groups of settings take from the environment."""

import os

from corax_web.data_folder import data_folder

DATA_DIR = data_folder()
PUBLIC_URL = os.environ.get("CORAX_PUBLIC_URL", "").rstrip("/")


def listed(name: str) -> list[str]:
    return [item.strip() for item in os.environ.get(name, "").split(";") if item.strip()]
