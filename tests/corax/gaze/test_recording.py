import io
from zipfile import ZipFile

import numpy as np
import pytest

from corax.errors import InputError
from corax.gaze import recording as recording_module
from corax.gaze.fixations import Fixations
from corax.gaze.pointer import MAX_STILL_MS
from corax.gaze.recording import Recording, Source

HALF_SIZE = [0, 0.5, 100, 20, 1000, 800]


def stare(x, y, start, end):
    return [[t, x, y] for t in range(start, end + 1, 10)]


def rows(source, samples, viewport=(HALF_SIZE,), size=None):
    return Recording.from_viewer(source, samples, viewport, 40).fixations(size).table().tolist()


def test_fixations_are_mapped_to_the_image():
    assert rows(Source.TRACKER, stare(300, 220, 0, 500)) == [[0, 500, 400, 400, 80]]


def test_a_fixation_is_cut_where_the_image_moved_under_it():
    viewport = [HALF_SIZE, [100, *HALF_SIZE[1:]], [300, 2, -100, 20, 1000, 800]]
    assert rows(Source.TRACKER, stare(300, 220, 0, 500), viewport) == [
        [0, 300, 400, 400, 80],
        [300, 500, 200, 100, 20],
    ]


def test_zoom_does_not_make_jitter_into_saccades():
    samples = [[t, 300 + t % 20 / 10, 220] for t in range(0, 500, 10)]
    assert len(rows(Source.TRACKER, samples, [[0, 0.01, 0, 0, 1000, 800]])) == 1


@pytest.mark.parametrize("point", [(50, 220), (900, 220), (300, 820)])
def test_gaze_off_the_image_or_outside_the_viewer_is_dropped(point):
    assert rows(Source.TRACKER, stare(*point, 0, 500), size=(1000, 4000)) == []


def test_samples_before_any_viewport_have_no_place():
    assert rows(Source.TRACKER, stare(300, 220, 0, 500), []) == []
    assert rows(Source.TRACKER, stare(300, 220, 0, 500), [[200, *HALF_SIZE[1:]]])[0][:2] == [
        200,
        500,
    ]


def test_a_still_spotlight_dwells_until_the_next_sample():
    samples = [[0, 300, 220], [1500, 600, 220], [1900, None, None], [5000, 300, 220]]
    assert rows(Source.SPOTLIGHT, samples) == [[0, 1500, 400, 400, 80], [1500, 1900, 1000, 400, 80]]


def test_an_abandoned_spotlight_stops_counting():
    samples = [[0, 300, 220], [60_000, 301, 220], [60_500, None, None]]
    spans = [row[:2] for row in rows(Source.SPOTLIGHT, samples)]
    assert spans == [[0, MAX_STILL_MS], [60_000, 60_500]]


def test_a_slow_sweep_is_many_rests_and_a_quick_one_is_none():
    slow = [[t, 100 + t / 5, 220] for t in range(0, 3000, 16)]
    assert np.ptp([row[2] for row in rows(Source.SPOTLIGHT, slow)]) > 1000
    assert rows(Source.SPOTLIGHT, [[t, 100 + t * 2, 220] for t in range(0, 300, 16)]) == []


def test_chunks_join_in_any_order_and_a_repeat_counts_once():
    first = Recording.from_viewer(Source.TRACKER, stare(300, 220, 0, 200), [HALF_SIZE], 40)
    second = Recording.from_viewer(
        Source.TRACKER, [*stare(300, 220, 210, 500), [510, None, None]], [], 40
    )
    whole = Recording.concatenate([second, first, second])
    assert (len(whole.samples), len(whole.viewport), len(whole.fixations())) == (52, 1, 1)


def test_browser_zoom_changes_the_size_of_a_degree():
    before = Recording.from_viewer(Source.TRACKER, stare(300, 220, 0, 200), [HALF_SIZE], 40)
    zoomed = [[210, 0.25, 50, 10, 500, 400]]
    after = Recording.from_viewer(Source.TRACKER, stare(150, 110, 210, 500), zoomed, 20)
    found = Recording.concatenate([before, after]).fixations()
    assert found.table()[:, 2:].tolist() == [[400, 400, 80]] * 2


def test_sources_are_never_pooled():
    chunks = [Recording.from_viewer(source, [], [], 40) for source in Source]
    with pytest.raises(InputError, match="one source"):
        Recording.concatenate(chunks)


@pytest.mark.parametrize(
    "recording",
    [
        Recording.from_viewer(
            Source.SPOTLIGHT, [[0, 300, 220], [900, None, None]], [HALF_SIZE], 40
        ),
        Recording.from_image_samples(Source.TRACKER, stare(5, 6, -100, 500), 30),
        Recording.from_fixations(Source.SIMULATED, Fixations.from_rows([[0, 9, 1, 2]], 30)),
    ],
)
def test_bytes_keep_everything(recording):
    again = Recording.from_bytes(recording.to_bytes())
    assert again.source is recording.source
    np.testing.assert_array_equal(again.samples, recording.samples)
    assert again.fixations().table().tolist() == recording.fixations().table().tolist() != []


def test_other_bytes_are_refused():
    newer = io.BytesIO()
    np.savez(newer, version=99)
    with pytest.raises(InputError, match="newer CoRaX"):
        Recording.from_bytes(newer.getvalue())
    with pytest.raises(InputError, match="damaged"):
        Recording.from_bytes(newer.getvalue()[:40])


@pytest.mark.parametrize(
    "header",
    [
        b"{'descr': (",
        b"{'descr': ',', 'fortran_order': False, 'shape': ()}",
        b"{'descr': '<i8', 'fortran_order': False, 'shape': (999999999999999,)}",
    ],
)
def test_an_array_with_a_damaged_header_is_refused(header):
    array = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header
    with ZipFile(file := io.BytesIO(), "w") as arrays:
        arrays.writestr("version.npy", array)
    with pytest.raises(InputError, match="damaged"):
        Recording.from_bytes(file.getvalue())


@pytest.mark.parametrize(
    ("samples", "viewport", "px_per_degree"),
    [
        ([[0, 1]], [], 40),
        ([[0, 1, 2], [1]], [], 40),
        ([[0, "left", 2]], [], 40),
        ([[0, {}, 2]], [], 40),
        ([[None, 1, 2]], [], 40),
        ([[0, 1e300, 2]], [], 40),
        ([[0, 10**400, 2]], [], 40),
        ({"t": 0}, [], 40),
        ([], [[0, 0, 0, 0, 10, 10]], 40),
        ([], [[0, 1, None, 0, 10, 10]], 40),
        ([], [], float("nan")),
    ],
)
def test_bad_rows_are_refused(samples, viewport, px_per_degree):
    with pytest.raises(InputError):
        Recording.from_viewer(Source.TRACKER, samples, viewport, px_per_degree)


def test_the_row_limit_holds_across_chunks(monkeypatch):
    monkeypatch.setattr(recording_module, "MAX_SAMPLES", 30)
    chunks = [
        Recording.from_viewer(Source.TRACKER, stare(1, 1, t, t + 190), [], 40) for t in (0, 200)
    ]
    with pytest.raises(InputError, match="over 30 samples"):
        Recording.concatenate(chunks)
