"""`corax evaluate`"""

from pathlib import Path
from typing import Any

import click

from corax.detectors.outlines import Boxes, read_outlines
from corax.detectors.reference import read_reference
from corax.errors import InputError
from corax_web.commands import detector_options as options
from corax_web.commands.output import FILE, json_option, print_json, with_progress


@click.command()
@options.images_argument
@click.option("--reference", "reference_file", type=FILE, help="A table of the findings present.")
@options.boxes_option
@options.drawn_at_option
@click.option(
    "--detector", "specs", multiple=True, metavar="SPEC", help=f"{options.SPEC_HELP} Repeatable."
)
@click.option(
    "--plots",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save roc.png and reliability.png in this folder.",
)
@json_option
def command(
    paths: tuple[Path, ...],
    reference_file: Path | None,
    boxes: tuple[Path, ...],
    drawn_at: int | None,
    specs: tuple[str, ...],
    plots: Path | None,
    as_json: bool,
) -> None:
    """Measure and compare detectors on images with a reference, boxes, or both."""
    if not reference_file and (plots or not boxes):
        raise InputError("--plots needs --reference" if plots else "give --reference or --boxes")
    reference = read_reference(reference_file) if reference_file else None
    drawn = Boxes(read_outlines(boxes), drawn_at)

    from corax.evaluation.detector_comparison import compare

    specs = specs or (options.default_spec(),)
    detectors = {spec: options.load_detector(spec) for spec in specs}
    comparison = compare(detectors, paths, reference, drawn, with_progress)
    (print_json if as_json else print_comparison)(comparison.to_json())
    if plots and comparison.reference:
        from corax.evaluation.detector_plots import save_plots

        answers = {name: at.answers for name, at in comparison.results.items() if at.answers}
        save_plots(answers, comparison.reference, plots)


def print_comparison(comparison: Any) -> None:
    click.echo(
        f"{comparison['images']} images, with 95% intervals. "
        f"{comparison['missing_images']} more are in the tables but not among the files.\n"
    )
    for name, result in comparison["detectors"].items():
        click.echo(f"{name} ({result['version']}): {result['not_analysed']} images not analysed")
        options.print_figures(result["scores"], "Scores")
        options.print_figures(result["regions"], "Regions")
    options.print_figures(comparison["minus_first"], "Overall, minus the first detector")
