"""What the commands share: the `--json` option, tables, progress and saved files."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import click
from rich.console import Console
from rich.progress import track
from rich.table import Table

from corax.errors import InputError

Item = TypeVar("Item")

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OFF_THE_IMAGE = (
    "no fixation falls on the image; check --px-per-degree, and that the positions are image pixels"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
vocabulary_option = click.option(
    "--vocabulary", envvar="CORAX_VOCABULARY", type=FILE, help="A site's own phrases, as TOML."
)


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


def print_json(value: object) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    table = Table(*header, title=title, title_justify="left", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def with_progress(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(
        items, description, total, console=console, transient=True, disable=not console.is_terminal
    )


def save(path: Path, content: bytes | bytearray, inputs: Iterable[Path | None]) -> None:
    """Write a command's output, but never over a file that it read."""
    if path.exists() and any(each and path.samefile(each) for each in inputs):
        raise InputError(f"{path}: this would overwrite an input; name another file")
    try:
        path.write_bytes(content)
    except OSError as error:
        # The error of a full disk names no file.
        raise InputError(f"{path}: {error.strerror}") from error
