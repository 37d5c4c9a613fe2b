import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corax.imaging.files import read_radiograph
from corax.imaging.storage import pack


@pytest.mark.filterwarnings("ignore:End of file reached")
def test_every_encoding_is_shown_as_the_reference_or_refused(corax, shared_data, tmp_path):
    folder = shared_data / "images"
    manifest = json.loads((folder / "manifest.json").read_text())
    reference = np.asarray(Image.open(folder / manifest["reference"]), float)
    for number, entry in enumerate(manifest["files"]):
        image, out = folder / entry["file"], tmp_path / f"{number}.png"
        result = corax("render", image, out)
        if entry["expect"] == "refuse":
            assert (result.exit_code, out.exists()) == (2, False), entry
            assert result.stderr.count("\n") == 1
            assert entry["file"] in result.stderr
            continue
        assert result.exit_code == 0, result.stderr
        assert np.abs(np.asarray(Image.open(out)) - reference).mean() <= entry["max_mae"], entry
        assert entry["warn"] in result.stderr if "warn" in entry else not result.stderr, entry
        kept = gzip.decompress(pack(read_radiograph(image))) + out.read_bytes()
        assert not [secret for secret in manifest["must_not_leak"] if secret.encode() in kept]


def test_a_deep_picture_is_saved_in_eight_bits(corax, tmp_path):
    Image.fromarray(np.array([[100, 2100, 4100]], np.uint16)).save(tmp_path / "deep.png")
    result = corax("render", tmp_path / "deep.png", tmp_path / "out.png", "--json")
    assert json.loads(result.stdout)["width"] == 3
    assert np.asarray(Image.open(tmp_path / "out.png")).tolist() == [[0, 128, 255]]


def test_the_image_is_never_overwritten(corax, tmp_path):
    image = tmp_path / "deep.png"
    Image.fromarray(np.array([[100, 4100]], np.uint16)).save(image)
    original = image.read_bytes()
    assert corax("render", image, image).exit_code == 2
    assert image.read_bytes() == original


@pytest.mark.parametrize(("out", "cause"), [("a.jpg", "in .png"), ("new/a.png", "no folder")])
def test_a_wrong_name_to_save_under_is_refused(corax, tmp_path, out, cause):
    Image.new("L", (4, 4)).save(tmp_path / "in.png")
    result = corax("render", tmp_path / "in.png", tmp_path / out)
    assert (result.exit_code, cause in result.stderr) == (2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always full device")
def test_a_full_disk_gets_one_line(corax, tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "in.png")
    result = corax("render", tmp_path / "in.png", "/dev/full")
    assert (result.exit_code, result.stderr) == (2, "Error: /dev/full: No space left on device\n")
