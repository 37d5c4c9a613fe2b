"""Bytes into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from corax.errors import InputError


def decode(data: bytes) -> str:
    """Decode a file in any of the encodings that editors and spreadsheets save."""
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # The library's own ranking often takes UTF-8 with one curly quote for Windows-1252.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    # UTF-16 that lacks its byte-order mark passes for UTF-8 with a NUL beside each letter.
    if match is None or "\0" in str(match)[:2]:
        raise InputError("this is not a text file; save it as plain text or CSV, in UTF-8")
    return str(match)


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, refused without being read whole if it is over `limit` bytes."""
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"the file is over the limit of {limit / 1e6:g} MB")
    return data
