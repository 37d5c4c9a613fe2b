"""`corax train stare`: train the grounding network on dictated readings with gaze."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corax.detectors.outlines import Boxes, read_outlines
from corax.errors import InputError
from corax.evaluation.intervals import Estimate
from corax.gaze.datasets.trees import read_dataset
from corax.imaging.files import image_files, read_radiograph
from corax.imaging.radiograph import name_key
from corax.networks.stare.presets import PRESETS
from corax.training.stare_examples import (
    Example,
    OutlinedImage,
    dataset_examples,
    simulated_examples,
)
from corax_web.commands.detector_options import drawn_at_option
from corax_web.commands.output import (
    FILE,
    FOLDER,
    json_option,
    print_json,
    print_table,
    seed_option,
    with_progress,
)
from corax_web.commands.stored import data_dir_option, study_examples, study_option

if TYPE_CHECKING:
    from corax.training.stare import Trained

SIMULATED_READERS = range(20)
READINGS_PER_IMAGE = 3


@click.command("stare")
@click.argument("datasets", nargs=-1, type=FOLDER)
@click.option("--images", type=FOLDER, help="MIMIC-CXR, or the outlined images.")
@study_option
@data_dir_option
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="A new .safetensors file.",
)
@click.option("--simulate", type=FILE, help="Simulate readers on these boxes: image,label,x,y,w,h.")
@drawn_at_option
@click.option("--preset", type=click.Choice(list(PRESETS)), default="small", show_default=True)
@click.option("--start", type=FILE, help="An earlier STARE, or a PyTorch Vid2Seq checkpoint.")
@click.option("--t5", help="Another T5 than the preset's: a folder, or a name on the model hub.")
@click.option("--epochs", type=click.IntRange(1), help="By default, the preset's.")
@seed_option
@json_option
def command(
    datasets: tuple[Path, ...],
    images: Path | None,
    studies: tuple[int, ...],
    data_dir: Path | None,
    out: Path,
    simulate: Path | None,
    drawn_at: int | None,
    preset: str,
    start: Path | None,
    t5: str | None,
    epochs: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Train STARE, which matches gaze to findings.

    It learns from copies of REFLACX and EGD-CXR, a site's studies, or simulated readers.
    """
    if not (datasets or studies or simulate):
        raise click.UsageError(
            "name the folder of REFLACX or EGD-CXR, or give --study or --simulate"
        )
    if (datasets or simulate) and not images:
        raise click.UsageError("give --images, the folder of their radiographs")
    examples = study_examples(studies, data_dir)
    if images:
        examples += (example for root in datasets for example in examples_in(root, images))
    if images and simulate:
        outlined = with_progress(outlined_images(images, simulate, drawn_at), "Reading images")
        examples += simulated_examples(outlined, SIMULATED_READERS, READINGS_PER_IMAGE)

    # Last, so that bad input is refused without the wait for torch.
    from corax.training.stare import train_stare

    chosen = PRESETS[preset]
    chosen = replace(chosen, t5=t5 or chosen.t5, epochs=epochs or chosen.epochs)
    print_trained(train_stare(examples, chosen, out, start, seed, with_progress), as_json)


def examples_in(root: Path, images: Path) -> Iterable[Example]:
    dataset = read_dataset(root, images)
    for why, count in dataset.left_out.items():
        click.echo(f"{dataset.name}: left out {count:,} {why}", err=True)
    return dataset_examples(dataset)


def outlined_images(images: Path, boxes: Path, drawn_at: int | None) -> Iterator[OutlinedImage]:
    drawn = Boxes(read_outlines([boxes]), drawn_at)
    paths = [path for path in image_files([images]) if name_key(path.name) in drawn.outlines]
    if not paths:
        raise InputError(f"{boxes}: none of the images that it names is in {images}")
    for path in paths:
        key = name_key(path.name)
        yield OutlinedImage.load(key, partial(read_radiograph, path), drawn, key)


def print_trained(trained: "Trained", as_json: bool) -> None:
    if as_json:
        print_json(asdict(trained))
        return
    used = ", ".join(f"{count:,} {source}" for source, count in trained.readings.items())
    click.echo(f"Readings: {used}; {trained.unusable:,} more had no gaze on a dictated finding.")
    rows: Iterable[tuple[object, ...]] = (
        (
            s.source,
            s.finding,
            s.method,
            s.time_iou.denominator,
            shown(s.region_iou),
            shown(s.time_iou),
        )
        for s in trained.scores
    )
    header = ("Readings", "Finding", "Interval from", "n", "Region IoU", "Time IoU")
    print_table(header, rows, "Mean IoU on held-out patients, with 95% intervals")


def shown(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} [{estimate.low:.2f}, {estimate.high:.2f}]"
