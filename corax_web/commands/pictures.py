"""The pictures that commands save."""

from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np
from imagecodecs import PNG, png_encode
from numpy.typing import NDArray

from corax.errors import InputError


def png_to_write(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> Path | None:
    """Checked before the work is done."""
    if name is None:
        return None
    path = Path(name)
    if path.suffix.lower() not in ("", ".png"):
        raise InputError(f"{path}: the picture is a PNG, so end its name in .png")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    return path


def save_png(path: Path, picture: NDArray[np.uint8], inputs: Iterable[Path | None]) -> None:
    """Write a picture, but never over a file that the command read."""
    if path.exists() and any(each and path.samefile(each) for each in inputs):
        raise InputError(f"{path}: this would overwrite an input; name another file")
    # On radiographs these settings are faster than the lowest level, and give a smaller file.
    png = png_encode(picture, filter=PNG.FILTER.UP, strategy=PNG.STRATEGY.RLE)
    try:
        path.write_bytes(png)
    except OSError as error:
        # The error of a full disk names no file.
        raise InputError(f"{path}: {error.strerror}") from error
