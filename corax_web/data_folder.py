"""The one folder that holds an installation's database, images and secret key."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from corax.errors import InputError

KEY_FILE = "secret-key"
# As `manage.py check --deploy` has it.
MIN_KEY_LENGTH = 50
HOW_TO_MAKE_A_KEY = "`openssl rand -hex 32` makes one"


def data_folder() -> Path:
    folder = Path(os.environ.get("CORAX_DATA_DIR") or user_data_path("corax")).resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def given_secret_key() -> str | None:
    key = os.environ.get("CORAX_SECRET_KEY")
    if key and len(key) < MIN_KEY_LENGTH:
        raise InputError(f"CORAX_SECRET_KEY needs {MIN_KEY_LENGTH} characters; {HOW_TO_MAKE_A_KEY}")
    return key or None


def stored_secret_key(folder: Path) -> str:
    """The installation's key, generated on first use."""
    path = folder / KEY_FILE
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            store_secret_key(folder, secrets.token_urlsafe(MIN_KEY_LENGTH))
        return path.read_text()


def store_secret_key(folder: Path, key: str) -> None:
    unfinished = (folder / KEY_FILE).with_suffix(".new")
    unfinished.touch(mode=0o600)
    with unfinished.open("w") as file:
        print(key, end="", file=file, flush=True)
        os.fsync(file)
    unfinished.replace(folder / KEY_FILE)
