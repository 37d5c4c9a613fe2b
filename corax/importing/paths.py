"""Matching the paths in a manifest to the files that came with it, without keeping either.

A file offers keys, and a manifest's cell asks for keys, best fit first. They are keyed hashes.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from corax.imaging.radiograph import IMAGE_SUFFIXES

Parts = tuple[str, ...]

MAX_DEPTH = 16
KEY_BYTES = 12
CLUTTER = frozenset({"__macosx", "dicomdir", "thumbs.db", "desktop.ini"})


def parts_of(path: str) -> Parts:
    r"""Its folders and name, as any system writes them.

    >>> parts_of(r'"C:\Scans\.\A.DCM"')
    ('c:', 'scans', 'a.dcm')
    """
    folded = unicodedata.normalize("NFC", path.strip().strip('"').casefold())
    parts = [part.strip().removesuffix(".zip") for part in re.split(r"[/\\]", folded)]
    return tuple(part for part in parts if part.strip("."))[-MAX_DEPTH:] or ("",)


def is_clutter(path: str) -> bool:
    """What systems, viewers and Excel leave beside people's files."""
    return any(part in CLUTTER or part.startswith((".", "~$")) for part in parts_of(path))


def loose(name: str) -> str:
    """A name without its image suffix, nor the zeros that a spreadsheet drops from 007."""
    stem = name.rpartition(".")[0] if name.endswith(IMAGE_SUFFIXES) else name
    return stem.lstrip("0") if stem.isdecimal() else stem


@dataclass(frozen=True)
class Keys:
    secret: bytes

    def of(self, *words: str) -> str:
        text = "/".join(words).encode(errors="surrogatepass")
        return hashlib.blake2b(text, digest_size=KEY_BYTES, key=self.secret).hexdigest()

    def of_name(self, path: str) -> str:
        return self.of(loose(parts_of(path)[-1]))

    def spellings(self, kind: str, parts: Parts) -> list[str]:
        *folders, name = parts
        return [self.of(kind, *parts), self.of(f"loose {kind}", *folders, loose(name))]

    def offered(self, path: str) -> list[str]:
        parts = parts_of(path)
        tails = (key for at in range(len(parts)) for key in self.spellings("tail", parts[at:]))
        in_zip = parts_of(re.split(r"(?i)\.zip/", path)[-1])
        wholes = (*self.spellings("whole", parts), *self.spellings("whole", in_zip))
        return list(dict.fromkeys([*wholes, *tails]))


class Asker:
    """The keys that a manifest's paths ask for. `manifest` is its own path."""

    def __init__(self, keys: Keys, manifest: str, paths: Iterable[str]) -> None:
        self.keys, self.base = keys, parts_of(manifest)[:-1]
        distinct = {loosened(parts_of(path)) for path in paths}
        self.sharing = Counter(parts[at:] for parts in distinct for at in range(len(parts)))

    def asked(self, path: str) -> list[str]:
        """From the manifest's folder, as the end of a longer path, or less its outer folders."""
        parts = parts_of(path)
        keys = [*self.whole(parts), *self.keys.spellings("tail", parts)]
        for at in range(1, len(parts)):
            # Without these folders, it could be the file of another row.
            if self.sharing[loosened(parts[at:])] > 1:
                break
            keys += self.whole(parts[at:])
        return list(dict.fromkeys(keys))

    def shares_name(self, path: str) -> bool:
        """Whether the manifest has this name in another folder too."""
        return self.sharing[loosened(parts_of(path)[-1:])] > 1

    def whole(self, parts: Parts) -> list[str]:
        beside = self.keys.spellings("whole", self.base + parts)
        return [*beside, *self.keys.spellings("whole", parts)]


def loosened(parts: Parts) -> Parts:
    return (*parts[:-1], loose(parts[-1]))
