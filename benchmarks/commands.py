"""Each quick command as a process, on a usual input and on ten times that, both made here.

python -m benchmarks.commands [WORD ...] [--runs 2] [--json]

With words, only the lines that hold one of them. Each figure is the least of the runs.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from PIL import Image

from benchmarks.chests import radiograph
from benchmarks.sentences import UNSEEN, read_sentences
from corax.findings import PAPER_FINDINGS
from corax_web.cli import COMMANDS
from corax_web.commands.output import json_option, print_json, print_table, with_progress

PROGRAM = Path(sys.executable).with_name("corax")
REPORTS, GAZE_SECONDS, CASES, READERS, IMAGES, IMAGE_SIDE = 100, 60, 100, 5, 4, 2000
LINES = (
    "label reports.jsonl",
    "gaze gaze.csv",
    "score pairs.csv",
    "mrmc ratings.csv",
    "clusters gaze.csv --px-per-degree 40",
    "clusters gaze.csv --px-per-degree 40 --image chest.png",
    "render chest.png shown.png",
    "refer chest.png --report report.txt --gaze gaze.csv",
    "detect images",
)


def write_reports(folder: Path, times: int, chance: np.random.Generator) -> None:
    sentences = [sentence.text for sentence in read_sentences(UNSEEN)]
    reports = [" ".join(chance.choice(sentences, 6)) for _ in range(REPORTS * times)]
    lines = (json.dumps({"id": at, "text": text}) for at, text in enumerate(reports))
    (folder / "reports.jsonl").write_text("\n".join(lines))
    (folder / "report.txt").write_text(" ".join(reports[:times]), "utf-8")


def write_gaze(folder: Path, times: int, chance: np.random.Generator) -> None:
    """Made-up fixations of 250 ms, sampled at 1,000 Hz."""
    places = chance.uniform(50, 1000, (4 * GAZE_SECONDS * times, 2)).repeat(250, axis=0)
    samples = np.column_stack([np.arange(len(places)), chance.normal(places, 0.5)])
    np.savetxt(folder / "gaze.csv", samples, "%.1f", ",", header="t_ms,x_px,y_px", comments="")


def write_tables(folder: Path, times: int, chance: np.random.Generator) -> None:
    pairs = ["case,reader,finding,present,reported,referred,iou"]
    ratings = ["reader,modality,case,truth,rating"]
    for case, reader in product(range(CASES * times), range(READERS)):
        for at, finding in enumerate(PAPER_FINDINGS):
            present, said = (case + at) % 3 == 0, chance.choice(3, p=[0.6, 0.25, 0.15])
            iou = f"{chance.random():.2f}" if present and said == 2 else ""
            pairs.append(f"{case},{reader},{finding},{present},{said == 1},{said == 2},{iou}")
        for modality in ("aided", "unaided"):
            ratings.append(f"{reader},{modality},{case},{case % 2},{chance.normal(case % 2):.2f}")
    (folder / "pairs.csv").write_text("\n".join(pairs))
    (folder / "ratings.csv").write_text("\n".join(ratings))


def write_images(folder: Path, times: int) -> None:
    """One image with `times` the pixels, and a folder with `times` the images."""
    chest = Image.fromarray(radiograph(round(IMAGE_SIDE * times**0.5)).display())
    chest.save(folder / "chest.png", compress_level=1)
    (folder / "images").mkdir()
    small = chest.resize((1024, 1024))
    for number in range(IMAGES * times):
        small.resize((1024 + number, 1024)).save(folder / "images" / f"{number}.jpg")


def inputs(root: Path, times: int) -> Path:
    folder, chance = root / str(times), np.random.default_rng(times)
    folder.mkdir()
    for write in (write_reports, write_gaze, write_tables):
        write(folder, times, chance)
    write_images(folder, times)
    return folder


def seconds(line: str, folder: Path) -> tuple[float, float]:
    """By the clock, and of the processor."""
    started, spent = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([PROGRAM, *line.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - spent
    return time.perf_counter() - started, used


def jobs(root: Path) -> Iterator[tuple[str, str, Path]]:
    for name in ("", *COMMANDS):
        yield f"{name} --help".strip(), "", root
    sizes = {"usual": inputs(root, 1), "ten times": inputs(root, 10)}
    for line, size in product(LINES, sizes):
        yield line, size, sizes[size]


@click.command()
@click.argument("words", nargs=-1)
@click.option("--runs", type=click.IntRange(1), default=2)
@json_option
def main(words: tuple[str, ...], runs: int, as_json: bool) -> None:
    rows = []
    with TemporaryDirectory() as root:
        chosen = [job for job in jobs(Path(root)) if not words or {*words} & {*job[0].split()}]
        for line, size, folder in with_progress(chosen, "Timing"):
            wall, cpu = np.min([seconds(line, folder) for _ in range(runs)], axis=0).round(2)
            rows.append({"command": line, "input": size, "wall_s": wall, "cpu_s": cpu})
    if as_json:
        print_json(rows)
    else:
        print_table(("Command", "Input", "Seconds", "CPU seconds"), [[*r.values()] for r in rows])


if __name__ == "__main__":
    main()
