"""Fixation detection against human coders, and its speed and the ASC reader's beside pymovements.

    python -m benchmarks.gaze DATA

DATA is the folder that CORAX_TEST_DATA names. The peer is timed where it is installed.
"""

import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.figures import cpu_seconds
from corax.gaze.files import read_gaze
from corax.gaze.fixations import Floats, detect_fixations, typical_step_ms
from corax.gaze.screen import Screen

LUND_PX_PER_DEGREE = Screen((1024, 768), (380, 300), 670).px_per_degree
FIXATION_LABEL = 1


def lund_recordings(data: Path) -> list[Floats]:
    """Rows of time, x, y and the two coders' labels."""
    paths = sorted((data / "gaze/lund").glob("*.csv"))
    return [np.genfromtxt(path, delimiter=",", skip_header=1) for path in paths]


def lund_kappas(data: Path, hz: float | None = None) -> list[float]:
    """Cohen's kappa against each coder, sample by sample, pooled; `hz` thins the samples first."""
    found, coded = [], []
    for rows in lund_recordings(data):
        if hz:
            rows = rows[np.searchsorted(rows[:, 0], np.arange(0, rows[-1, 0], 1000 / hz))]
        t, x, y = rows[:, :3].T
        fixations = detect_fixations(t, x, y, LUND_PX_PER_DEGREE)
        inside = (t[:, None] >= fixations.start_ms) & (t[:, None] <= fixations.end_ms)
        found.append(inside.any(axis=1))
        coded.append(rows[:, 3:] == FIXATION_LABEL)
    ours, coders = np.concatenate(found), np.concatenate(coded).T
    chance = ours.mean() * coders.mean(axis=1) + (1 - ours.mean()) * (1 - coders.mean(axis=1))
    kappas: list[float] = (((coders == ours).mean(axis=1) - chance) / (1 - chance)).tolist()
    return kappas


def detect_all(recordings: list[Floats]) -> None:
    for t, x, y in recordings:
        detect_fixations(t, x, y, LUND_PX_PER_DEGREE)


def peer_detect_all(recordings: list[Floats]) -> None:
    """I-VT at the settings with which it agrees best with the coders."""
    peer, transforms = (
        import_module("pymovements"),
        import_module("pymovements.transforms.numpy"),
    )
    for columns in recordings:
        step = round(typical_step_ms(columns[0]))
        velocities = transforms.pos2vel(columns[1:].T / LUND_PX_PER_DEGREE, 1000 / step)
        times = np.arange(len(velocities)) * step
        peer.events.ivt(velocities, timesteps=times, velocity_threshold=30, minimum_duration=60)


def long_asc(data: Path, copies: int) -> str:
    """A real file's recording blocks, repeated with later times."""
    text = (data / "gaze/vendor/eyelink_asc/mono500.asc").read_text()
    head, start, blocks = text.partition("MSG\t7196664")
    times = re.compile(r"\b7\d{6}\b")
    shifted = (
        times.sub(lambda found, shift=copy * 20_000: str(int(found[0]) + shift), start + blocks)  # type: ignore[misc]
        for copy in range(copies)
    )
    return head + "".join(shifted)


def main(data: Path) -> None:
    for hz in (None, 60):
        kappas = lund_kappas(data, hz)
        print(f"kappa at {hz or 'the native'} Hz: {np.mean(kappas):.3f} {np.round(kappas, 3)}")
    has_peer = find_spec("pymovements") is not None
    warnings.simplefilter("ignore")

    short = [np.ascontiguousarray(rows[:, :3].T) for rows in lund_recordings(data)]
    hour = np.tile(np.concatenate(short, axis=1), 28)
    hour[0] = np.arange(hour.shape[1]) * 2
    for name, recordings in (("14 recordings", short), ("an hour at 500 Hz", [hour])):
        millions = sum(columns.shape[1] for columns in recordings) / 1e6
        jobs = {"CoRaX": detect_all} | ({"pymovements": peer_detect_all} if has_peer else {})
        for tool, job in jobs.items():
            speed = millions / cpu_seconds(partial(job, recordings), repeat=5)
            print(f"detection, {name}, {tool}: {speed:.1f} million samples a second")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.asc")
        path.write_text(long_asc(data, copies=50))
        readers: dict[str, Callable[[Path], object]] = {"CoRaX": read_gaze}
        if has_peer:
            readers["pymovements"] = import_module("pymovements").gaze.from_asc
        for tool, read in readers.items():
            seconds = cpu_seconds(partial(read, path), repeat=5)
            print(f"reading {len(read_gaze(path).samples):,} ASC samples, {tool}: {seconds:.3f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
