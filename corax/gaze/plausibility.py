"""Whether the rows that a file gave can be gaze, timed in milliseconds."""

import numpy as np

from corax.errors import InputError
from corax.gaze.fixations import Floats, typical_step_ms
from corax.gaze.recording import MAX_MAGNITUDE

# Past these, a median step between samples or a median fixation is in another unit of time.
MIN_STEP_MS, MAX_STEP_MS = 0.2, 400.0
MIN_DURATION_MS, MAX_DURATION_MS = 10.0, 60_000.0
# Fewer samples than this may well be far apart.
MIN_SAMPLES_FOR_A_RATE = 20


def usable_rows(rows: Floats) -> Floats:
    """Samples or fixations in order of time, refused if they cannot be gaze."""
    if not len(rows):
        raise InputError("the file holds no samples or fixations")
    if (np.abs(rows) > MAX_MAGNITUDE).any():
        raise InputError("the file holds a time or position that is far too large")
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    lost = np.isnan(rows).any(axis=1)
    if lost.all():
        raise InputError(f"there is no usable gaze: the eyes were lost in all {len(rows):,} rows")
    if rows.shape[1] == 4:
        rows = rows[~lost & (rows[:, 1] >= rows[:, 0])]
        rows = rows[np.diff(rows, axis=0, prepend=np.nan).any(axis=1)]
        usual_ms = float(np.median(rows[:, 1] - rows[:, 0])) if len(rows) else 0
        _check_unit(usual_ms, MIN_DURATION_MS, MAX_DURATION_MS)
    else:
        rows[lost, 1:] = np.nan
        if len(rows) > 1:
            longest = MAX_STEP_MS if len(rows) >= MIN_SAMPLES_FOR_A_RATE else np.inf
            _check_unit(typical_step_ms(rows[:, 0]), MIN_STEP_MS, longest)
    return rows


def _check_unit(usual_ms: float, shortest: float, longest: float) -> None:
    if usual_ms < shortest:
        raise InputError("the times barely advance; check their unit, and that none was rounded")
    if usual_ms > longest:
        raise InputError(f"the times advance by {usual_ms / 1000:,.1f} s a row; check their unit")
