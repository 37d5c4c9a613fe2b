"""The de-identified form in which a radiograph is stored and sent to a browser.

Format 1 is one gzip stream. Inflated, it holds:

    4 bytes   N, the header's length, as a little-endian unsigned integer
    N bytes   the header: JSON, padded with spaces to an even length, with the keys format, width,
              height, window ([black, white]), spacing_mm (or null), tags and name_key
    the rest  width x height little-endian uint16 pixels, row by row from the top left

Served with `Content-Encoding: gzip`, it is read in JavaScript by:

    const buffer = await (await fetch(url)).arrayBuffer();
    const length = new DataView(buffer).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    const pixels = new Uint16Array(buffer, 4 + length);
"""

import json
import struct

import imagecodecs
import numpy as np
from isal import igzip

from corax.errors import InputError
from corax.imaging.limits import MAX_PIXELS
from corax.imaging.radiograph import Radiograph, Window
from corax.imaging.tags import allowed_tags

FORMAT = 1
LENGTH = struct.Struct("<I")
MAX_INFLATED_BYTES = 2 * MAX_PIXELS + 2**16


def pack(radiograph: Radiograph) -> bytes:
    header = json.dumps(
        {
            "format": FORMAT,
            "width": radiograph.width,
            "height": radiograph.height,
            "window": [float(edge) for edge in radiograph.window],
            "spacing_mm": radiograph.spacing_mm,
            "tags": dict(radiograph.tags),
            "name_key": radiograph.name_key,
        }
    ).encode()
    header += b" " * (len(header) % 2)
    pixels = np.ascontiguousarray(radiograph.pixels, "<u2")
    content = b"".join((LENGTH.pack(len(header)), header, pixels.data))
    return igzip.compress(content, compresslevel=2, mtime=0)


def unpack(packed: bytes) -> Radiograph:
    """Read what `pack` wrote. It may come from another site's archive, so it is checked."""
    try:
        # A gzip stream ends with its inflated length; the decoder refuses to exceed it.
        (size,) = LENGTH.unpack(packed[-LENGTH.size :])
        content = imagecodecs.gzip_decode(packed, out=min(size, MAX_INFLATED_BYTES))
        end = LENGTH.size + LENGTH.unpack_from(content)[0]
        header = json.loads(content[LENGTH.size : end])
        if header["format"] == FORMAT:
            return Radiograph(
                np.frombuffer(content, "<u2", offset=end).reshape(
                    header["height"], header["width"]
                ),
                Window(*map(float, header["window"])),
                None if header["spacing_mm"] is None else float(header["spacing_mm"]),
                allowed_tags(header["tags"]),
                name_key=header["name_key"],
            )
    except (RuntimeError, ValueError, TypeError, KeyError, AttributeError, struct.error) as error:
        raise InputError("the stored image is damaged") from error
    raise InputError("the image was stored by a newer CoRaX; upgrade to open it")
