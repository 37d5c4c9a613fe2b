"""`corax detect`"""

from pathlib import Path
from typing import Any

import click

from corax.detection import Detection
from corax.detectors.batches import detect_files
from corax.errors import InputError
from corax.imaging.files import image_files
from corax_web.commands.detector_options import detector_option, images_argument, load_detector
from corax_web.commands.output import json_option, print_json, print_table, with_progress


@click.command()
@images_argument
@detector_option
@json_option
def command(paths: tuple[Path, ...], spec: str, as_json: bool) -> None:
    """Score images, or folders of them, with a detector.

    A file that cannot be read does not stop the others: its line says why, and the exit status
    is 2.
    """
    files = list(image_files(paths))
    results = detect_files(load_detector(spec), files)
    unreadable = []
    for result in with_progress(results, "Scoring", len(files)):
        if result.error:
            unreadable.append(result.error)
        if result.error and len(files) == 1:
            break
        (print_line if as_json else print_scores)(result.path.name, result.detection)
    if unreadable:
        more = f" (and {len(unreadable) - 1} more files)" if len(unreadable) > 1 else ""
        raise InputError(f"{unreadable[0]}{more}")


def print_line(name: str, detection: Detection) -> None:
    line: dict[str, Any] = {"not_analysed": detection.not_analysed}
    if not detection.not_analysed:
        scores = detection.scores.items()
        line = {
            "probabilities": {finding: score.probability for finding, score in scores},
            "thresholds": {finding: score.threshold for finding, score in scores},
            "regions": {
                finding: score.region.to_json() for finding, score in scores if score.region
            },
        }
    print_json({"image": name, **line})


def print_scores(name: str, detection: Detection) -> None:
    if detection.not_analysed:
        click.echo(f"{name}: not analysed. {detection.not_analysed}\n")
        return
    rows = [
        (
            finding,
            f"{score.probability:.2f}",
            f"{score.threshold:.2f}",
            "yes" if score.probability >= score.threshold else "no",
            "{:.0f}, {:.0f}".format(*score.region.peak) if score.region else "",
        )
        for finding, score in detection.scores.items()
    ]
    print_table(("Finding", "Probability", "Threshold", "Detected", "Peak (x, y)"), rows, name)
    click.echo()
