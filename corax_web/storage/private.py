from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import Storage


class PrivateStorage(Storage):
    """Files without an address, under names that are never used twice.

    So nothing is overwritten, however two machines race, and a name always means the same bytes.
    """

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        path = PurePosixPath(name)
        return str(path.with_name(uuid4().hex + path.suffix))

    def url(self, *args: Any, **kwargs: Any) -> str:
        raise ValueError("A stored file leaves only through a view that checks access.")

    def put_back(self, name: str, content: "File[Any]") -> None:
        """Store a backup's file under the name that its row knows."""
        self._save(name, content)  # type: ignore[attr-defined]
