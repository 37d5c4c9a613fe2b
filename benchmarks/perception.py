"""Texture beside scikit-image, and the experiments' speed and calibration on simulated readers.

python -m benchmarks.perception [texture] [chance] [scale]
"""

import sys
import time
from functools import partial

import numpy as np
from skimage import data
from skimage.filters import gabor

from benchmarks.figures import cpu_seconds
from benchmarks.planted_readers import planted_places, shuffled
from corax.gaze.dwell import DECISION_DWELL_MS
from corax.perception import results
from corax.perception.experiments import SELECTED, Experiment, Scheme, trials
from corax.perception.features import STATISTICAL
from corax.perception.places import Places
from corax.perception.texture import HIGHEST, Picture, texture, wavelets

SHUFFLES = 40


def peer_gabor(region: Picture, n_stds: int = 3) -> list[float]:
    moments = []
    for wavelet in wavelets():
        parts = gabor(region - region.mean(), **wavelet._asdict(), n_stds=n_stds, mode="wrap")
        magnitude = np.hypot(*parts) * HIGHEST / wavelet.frequency
        moments += [magnitude.mean(), magnitude.std()]
    return moments


def time_texture() -> None:
    region = data.camera()
    for side in (128, 256, 512):
        seconds = cpu_seconds(partial(texture, region[:side, :side]), repeat=20)
        print(f"54 features of {side} px: {seconds * 1000:.1f} ms")
    peer = cpu_seconds(partial(peer_gabor, region), repeat=1)
    print(f"skimage.filters.gabor, 24 filters on 512 px: {peer:.1f} s, {peer / seconds:.0f} times")
    small = region[150:214, 250:314]
    apart = np.abs(texture(small)[len(STATISTICAL) :] / peer_gabor(small, n_stds=5) - 1).max()
    print(f"largest relative difference, on 64 px with kernels of 5 SD: {apart:.1e}")


def check_chance() -> None:
    for trial in trials(planted_places(cases=40, readers=4), True, DECISION_DWELL_MS):
        if (trial.scheme, trial.features) != (Scheme.GROUP, SELECTED):
            continue
        copies = [shuffled(trial, seed) for seed in range(SHUFFLES)]
        planted, *null = results.run([trial, *copies], DECISION_DWELL_MS)
        low, high = planted.auc.interval
        print(
            f"{trial.experiment}: planted {planted.auc.value:.3f} ({low:.3f} to {high:.3f}); "
            f"shuffled {np.mean([each.auc.value for each in null]):.3f}, with "
            f"{sum(each.auc.interval[0] > 0.5 for each in null)} of {SHUFFLES} intervals above 0.5 "
            f"and {sum(each.auc.interval[1] < 0.5 for each in null)} below"
        )
        if trial.experiment is Experiment.ERROR:
            print(f"baseline: {planted.auc_of(planted.baseline).value:.3f}")


def enlarged(places: Places, case_copies: int, reader_copies: int) -> Places:
    """Copies under new numbers, which cost as much to fit as new readings would."""
    copies = []
    for case, reader in np.ndindex(case_copies, reader_copies):
        copies.append(places.copy())
        copies[-1]["case"] += case * places["case"].max()
        copies[-1]["reader"] += reader * places["reader"].max()
    return np.concatenate(copies)


def time_fitting() -> None:
    base = planted_places(cases=20, readers=6)
    for case_copies, reader_copies in ((1, 1), (5, 1), (15, 2)):
        places, start = enlarged(base, case_copies, reader_copies), time.process_time()
        outcomes = results.run(trials(places, True, DECISION_DWELL_MS), DECISION_DWELL_MS)
        results.tables(outcomes)
        print(
            f"{20 * case_copies} cases by {6 * reader_copies} readers: {len(places):,} places, "
            f"{sum(len(each.predictors) for each in outcomes):,} fits, "
            f"{time.process_time() - start:.0f} s"
        )


if __name__ == "__main__":
    parts = {"texture": time_texture, "chance": check_chance, "scale": time_fitting}
    for name in sys.argv[1:] or parts:
        parts[name]()
