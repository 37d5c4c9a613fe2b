"""What the commands that run or measure detectors share."""

import gc
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corax_web.commands.output import FILE, print_table

if TYPE_CHECKING:
    from corax.detectors.pipeline import CalibratedDetector

SPEC_HELP = (
    "compact, FILE.safetensors, FILE.csv, xrv[:WEIGHTS] or clip:MODEL; add +CALIBRATION.json."
)
HEADINGS = {
    "auc": "AUC",
    "caught": "Misses caught",
    "false_referrals": "Absent referred",
    "peak_inside": "Peak in box",
    "iou": "IoU",
    "first_part_iou": "IoU of first part",
}
Interval = Mapping[str, float] | None

images_argument = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
detector_option = click.option(
    "--detector", "spec", default="compact", envvar="CORAX_DETECTOR", metavar="SPEC", help=SPEC_HELP
)
boxes_option = click.option(
    "--boxes", multiple=True, type=FILE, help="A table of image, label, x, y, w, h. Repeatable."
)
drawn_at_option = click.option(
    "--boxes-drawn-at",
    "drawn_at",
    type=click.IntRange(min=1),
    metavar="SIDE",
    help="The boxes were drawn on squares of this many pixels, not on the files as they are.",
)


def load_detector(spec: str) -> "CalibratedDetector":
    """Call it last, so that bad input is refused without the wait for torch."""
    # Looking for garbage among torch's objects, now and at exit, is a third of that wait.
    gc.disable()
    try:
        from corax.networks import detectors

        return detectors.load_detector(spec)
    finally:
        gc.freeze()
        gc.enable()


def print_figures(figures: Mapping[str, Mapping[str, Interval]], title: str) -> None:
    if not figures:
        return
    header = ["", *(HEADINGS[name] for name in next(iter(figures.values())))]
    print_table(header, [[key, *map(shown, row.values())] for key, row in figures.items()], title)
    click.echo()


def shown(interval: Interval) -> str:
    return "{value:.3f} ({low:.2f}, {high:.2f})".format_map(interval) if interval else "undefined"
