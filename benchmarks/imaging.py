"""From a 3000 x 3000 file to the 8-bit picture, beside pydicom's and Pillow's usual recipes.

The radiograph is pydicom-data's RG1, enlarged, with noise added so that it compresses as a real
one of that size does. Run as `python -m benchmarks.imaging`.
"""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.pixels.processing import apply_modality_lut, apply_voi_lut

from benchmarks.chests import chest, dicom
from benchmarks.figures import best_seconds
from corax.imaging.files import decode_radiograph
from corax.imaging.storage import pack

SIDE = 3000


def sample_files() -> dict[str, bytes]:
    pixels = chest(SIDE)
    lossless_jpeg = imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12)
    return {
        "DICOM, uncompressed": dicom(pixels, uid.ExplicitVRLittleEndian),
        "DICOM, RLE": dicom(pixels, uid.RLELossless),
        "DICOM, lossless JPEG": dicom(pixels, uid.JPEGLosslessSV1, bytes(lossless_jpeg)),
        "DICOM, JPEG-LS": dicom(pixels, uid.JPEGLSLossless),
        "DICOM, JPEG 2000": dicom(pixels, uid.JPEG2000Lossless),
        "PNG, 16 bits": bytes(imagecodecs.png_encode(pixels)),
    }


def usual_recipe(data: bytes) -> object:
    if data.startswith(b"\x89PNG"):
        values = np.asarray(Image.open(io.BytesIO(data)), float)
    else:
        dataset = pydicom.dcmread(io.BytesIO(data))
        values = -apply_voi_lut(apply_modality_lut(dataset.pixel_array, dataset), dataset)
    return ((values - values.min()) * (255 / np.ptp(values))).astype(np.uint8)


def display(data: bytes) -> object:
    return decode_radiograph(data, "image").display()


def store(data: bytes) -> object:
    return pack(decode_radiograph(data, "image"))


def render(data: bytes) -> object:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "image").write_bytes(data)
        command = [sys.executable, "-m", "corax_web", "render", "image", "out.png"]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True)


def seconds(work: Callable[[bytes], object], data: bytes) -> str:
    try:
        return f"{best_seconds(partial(work, data)):.3f} s"
    except RuntimeError:
        return "no decoder"


def main() -> None:
    for kind, data in sample_files().items():
        print(
            f"{kind}: picture {seconds(display, data)}, recipe {seconds(usual_recipe, data)}, "
            f"decode and pack {seconds(store, data)}, corax render {seconds(render, data)}"
        )


if __name__ == "__main__":
    main()
