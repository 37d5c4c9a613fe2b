"""What holds for any scan path, in any file, under any zoom."""

import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corax.gaze.files import parse_gaze
from corax.gaze.fixations import MIN_FIXATION_MS, detect_fixations
from corax.gaze.recording import Recording, Source
from corax.gaze.screen import Screen
from corax.regions import Box
from tests.properties import seeded

WIDTH, HEIGHT = SCREEN = (1600, 1000)
IMAGE = (2500, 3000)
STEP_MS, LOOK_MS = 10, 300
# The header, a sample and a lost sample of each format.
FORMATS = {
    "corax": ("t_ms,x_px,y_px", "{ms},{x},{y}", "{ms},,"),
    "corax, from a German Excel": ("Gaze\n\nT_MS;X_PX;Y_PX", "{ms};{x},0;{y},0", "{ms};;"),
    "tobii": (
        "Recording timestamp [ms]\tGaze point X [DACS px]\tGaze point Y [DACS px]",
        "{ms}\t{x}\t{y}",
        "{ms}\t\t",
    ),
    "gazepoint": ("TIME,BPOGX,BPOGY,BPOGV", "{s},{across},{down},1", "{s},0.5,0.5,0"),
    "opengaze": (
        "",
        '<REC TIME="{s}" BPOGX="{across}" BPOGY="{down}" BPOGV="1" />',
        '<REC TIME="{s}" BPOGX="0" BPOGY="0" BPOGV="0" />',
    ),
    "eyelink": (
        "START\t0 \tLEFT\tSAMPLES\nSAMPLES\tGAZE\tLEFT\tRATE\t100",
        "{ms}\t{x}.0\t{y}.0\t9.0\t...",
        "{ms}\t.\t.\t0.0\t...",
    ),
    "smi": ("Time\tType\tL POR X [px]\tL POR Y [px]", "{us}\tSMP\t{x}\t{y}", "{us}\tSMP\t0\t0"),
    "pupil": (
        "gaze_timestamp,x_norm,y_norm,on_surf,confidence",
        "{s},{across},{up},True,1",
        "{s},0.5,0.5,True,0",
    ),
}

points = st.tuples(st.integers(3, WIDTH - 1), st.integers(3, HEIGHT - 1))
traces = st.tuples(points, st.lists(points | st.none(), min_size=1, max_size=20)).map(
    lambda drawn: [drawn[0], *drawn[1]]
)
# Places on a grid, so that no two are one fixation.
places = st.lists(
    st.tuples(*(st.integers(0, 4).map(lambda at: 250 + 500 * at),) * 2),
    min_size=1,
    max_size=5,
    unique=True,
)
scales, offsets = st.floats(0.2, 8), st.floats(0, 900)


def row(form, ms, point):
    x, y = point or (0, 0)
    across, down = x / WIDTH, y / HEIGHT
    return form.format(
        ms=ms, s=ms / 1000, us=ms * 1000, x=x, y=y, across=across, down=down, up=1 - down
    )


def looks_at(points):
    held = np.repeat(points, LOOK_MS // STEP_MS, axis=0)
    return np.column_stack([np.arange(len(held)) * STEP_MS, held]).astype(float)


@seeded
@given(
    st.sampled_from(list(FORMATS.values())),
    traces,
    st.integers(0, 10**7),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_every_reader_gives_back_what_was_written(form, trace, start, line_end, encoding, pack):
    header, seen, lost = form
    rows = [row(seen if xy else lost, start + at * STEP_MS, xy) for at, xy in enumerate(trace)]
    text = "\n".join([header, *rows, ""]).replace("\n", line_end)
    file = parse_gaze(pack(text.encode(encoding)), screen=Screen(SCREEN))
    expected = [(at * STEP_MS, *(xy or (np.nan, np.nan))) for at, xy in enumerate(trace)]
    np.testing.assert_allclose(file.samples, expected, atol=1e-3)


@seeded
@given(st.lists(st.tuples(points | st.just((np.nan, np.nan)), st.integers(1, 30)), min_size=1))
def test_fixations_follow_each_other_inside_the_recording(runs):
    x, y = np.repeat([point for point, _ in runs], [count for _, count in runs], axis=0).T
    t = np.arange(len(x)) * float(STEP_MS)
    found = detect_fixations(t, x.astype(float), y.astype(float), 40)
    moments = np.r_[0, found.table()[:, :2].ravel(), t[-1]]
    assert (np.diff(moments) >= 0).all()
    assert (found.duration_ms >= MIN_FIXATION_MS - STEP_MS / 2).all()
    assert all(np.nanmin(x) - 1e-6 <= each <= np.nanmax(x) + 1e-6 for each in found.x)


@seeded
@given(places, st.sampled_from([Source.TRACKER, Source.SPOTLIGHT]), scales, offsets, offsets)
def test_any_zoom_and_pan_map_back_to_the_image(places, source, scale, left, top):
    samples = looks_at(np.array(places) * scale + (left, top))
    viewport = [[0, scale, left, top, 20_000, 20_000]]
    found = Recording.from_viewer(source, samples, viewport, 20).fixations(IMAGE)
    assert found.table()[:, 2:4] == pytest.approx(np.array(places), abs=0.01)
    assert found.px_per_degree == pytest.approx(20 / scale)


@seeded
@given(places, st.tuples(offsets, offsets, st.floats(500, 3000), st.floats(600, 3000)))
def test_any_placement_on_the_screen_maps_back_to_the_image(places, placement):
    box = Box(*placement)
    samples = looks_at(np.array(places) / IMAGE * (box.width, box.height) + (box.x, box.y))
    header, seen, _ = FORMATS["tobii"]
    text = "\n".join([header, *(seen.format(ms=ms, x=x, y=y) for ms, x, y in samples)])
    found = parse_gaze(text.encode()).recording(IMAGE, placement=box).fixations(IMAGE)
    assert found.table()[:, 2:4] == pytest.approx(np.array(places), abs=0.01)


@seeded
@given(places, st.integers(1, 6), st.randoms(use_true_random=False))
def test_chunks_stored_in_any_order_and_twice_make_the_same_recording(places, count, chance):
    samples = looks_at(places)
    parts = np.array_split(samples, count)
    parts.append(chance.choice(parts))
    chance.shuffle(parts)
    stored = [Recording.from_image_samples(Source.TRACKER, part, 40).to_bytes() for part in parts]
    whole = Recording.concatenate(list(map(Recording.from_bytes, stored)))
    np.testing.assert_array_equal(whole.samples, samples)
