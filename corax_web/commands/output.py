"""What the commands share: common options, tables and progress."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import click
from rich.console import Console
from rich.progress import track
from rich.table import Table

Item = TypeVar("Item")

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OFF_THE_IMAGE = (
    "no fixation falls on the image; check --px-per-degree, and that the positions are image pixels"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Fixes every random choice."
)
vocabulary_option = click.option(
    "--vocabulary", envvar="CORAX_VOCABULARY", type=FILE, help="A site's own phrases, as TOML."
)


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
