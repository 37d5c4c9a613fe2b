"""`corax gaze`: inspect an eye tracker's recording."""

import re
from pathlib import Path
from typing import Any

import click

from corax.gaze.files import read_gaze
from corax.gaze.screen import Screen, Size, positive_size
from corax_web.commands.output import FILE, json_option, print_json, print_table

MAX_FIXATIONS_SHOWN = 50
# Less than this, as a screen's longer side or its distance, is centimetres or inches.
MIN_MM = 100


def parse_size(_context: click.Context, _option: click.Parameter, text: str | None) -> Size | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d+\.?\d*)\s*[xX\u00d7]\s*(\d+\.?\d*)\s*", text)
    size = found and positive_size(float(found[1]), float(found[2]))
    if not size:
        raise click.BadParameter(f"{text!r} is not a width and a height, such as 1920x1080")
    return size


def parse_size_mm(context: click.Context, option: click.Parameter, text: str | None) -> Size | None:
    size = parse_size(context, option, text)
    if size and max(size) < MIN_MM:
        raise click.BadParameter(f"{text!r} is not a size in millimetres, such as 530x300")
    return size


def parse_distance(
    _context: click.Context, _option: click.Parameter, mm: float | None
) -> float | None:
    if mm is not None and not MIN_MM <= mm <= 100_000:
        raise click.BadParameter(f"{mm:g} is not a distance in millimetres, such as 650")
    return mm


@click.command()
@click.argument("file", type=FILE)
@click.option("--screen", callback=parse_size, metavar="WxH", help="In pixels.  [1920x1080]")
@click.option(
    "--screen-mm", callback=parse_size_mm, metavar="WxH", help="In millimetres.  [530x300]"
)
@click.option("--distance-mm", type=float, callback=parse_distance, help="Eyes to screen.  [650]")
@json_option
def command(
    file: Path,
    screen: Size | None,
    screen_mm: Size | None,
    distance_mm: float | None,
    as_json: bool,
) -> None:
    """Inspect an eye tracker's recording: its samples, trials and fixations.

    Reads Tobii Pro Lab, Gazepoint, EyeLink ASC, SMI, Pupil Labs, BIDS and CoRaX's own CSV.
    Positions are screen pixels, and times count from the first sample. An option overrides the
    file; the value in brackets is assumed where neither gives one.
    """
    summary = read_gaze(file, Screen(screen, screen_mm, distance_mm)).to_json()
    if as_json:
        print_json(summary)
    else:
        print_summary(summary)


def print_summary(summary: dict[str, Any]) -> None:
    fixations = summary["fixations"]
    facts = {
        "Samples": f"{summary['samples']:,} ({summary['valid_samples']:,} valid)",
        "Duration": f"{summary['duration_s']:.3f} s",
        "Mean position": f"{summary['mean_x']:.1f}, {summary['mean_y']:.1f} px",
        "Screen": "{:g}x{:g} px, {:g} px a degree".format(
            *summary["screen"], summary["px_per_degree"]
        ),
        "Assumed": ", ".join(summary["assumed"]) or "nothing",
        "Fixations": f"{len(fixations):,}",
    }
    print_table(["Format", summary["format"]], facts.items())
    if summary["trials"]:
        click.echo()
        trials = (
            [trial["name"], f"{trial['start_ms']:.0f}", f"{trial['end_ms']:.0f}", trial["media"]]
            for trial in summary["trials"]
        )
        print_table(["Trial", "Start (ms)", "End (ms)", "Image"], trials)
    if fixations:
        click.echo()
        shown = (
            [f"{value:.0f}" for value in row.values()] for row in fixations[:MAX_FIXATIONS_SHOWN]
        )
        print_table(["Start (ms)", "End (ms)", "x", "y"], shown)
    if len(fixations) > MAX_FIXATIONS_SHOWN:
        click.echo(f"and {len(fixations) - MAX_FIXATIONS_SHOWN:,} more; --json lists them all")
