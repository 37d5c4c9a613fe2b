import json

import pytest


@pytest.fixture
def recording(tmp_path):
    rows = [f"{t / 1000 + 9},{0.25 if t < 300 else 0.75},0.5,1" for t in range(0, 600, 10)]
    path = tmp_path / "any name.dat"
    path.write_text("\n".join(["TIME,BPOGX,BPOGY,BPOGV", *rows]))
    return path


def test_json_is_in_screen_pixels_from_the_first_sample(corax, recording):
    result = json.loads(corax("gaze", recording, "--screen", "1000X800", "--json").stdout)
    assert (result["format"], result["samples"], result["valid_samples"]) == ("gazepoint", 60, 60)
    assert (result["duration_s"], result["mean_x"], result["mean_y"]) == (0.59, 500, 400)
    assert result["fixations"][0] == {"start_ms": 0, "end_ms": 295, "x": 250, "y": 400}
    assert result["assumed"] == ["screen 530x300 mm", "distance 650 mm"]


def test_the_table_says_what_was_assumed(corax, recording):
    output = corax("gaze", recording, "--screen-mm", "500x280", "--distance-mm", 600).stdout
    assert "screen 1920x1080 px" in output
    assert "650" not in output


@pytest.mark.parametrize(
    "option",
    ["--screen=wide", "--screen=0x5", "--distance-mm=nan", "--distance-mm=65", "--screen-mm=53x30"],
)
def test_a_bad_option_is_refused(corax, recording, option):
    result = corax("gaze", recording, option)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)


def test_a_bad_file_gets_one_line_with_its_name(corax, recording):
    recording.write_text("t_ms,x_px,y_px\n0,,\n")
    result = corax("gaze", recording)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "any name.dat: there is no usable gaze" in result.stderr
