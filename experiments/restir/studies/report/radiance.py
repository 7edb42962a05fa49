"""Linear radiance for the page's viewer, which changes the exposure without knowing the display transform.

Each channel is a whole number of steps on a logarithmic scale, and a table gives the displayed value of each step. So
an exposure is an offset into the table.
"""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import _restir
import numpy as np

from ..._jobs import Image
from ...arrays import shown, to_bytes

STEPS_PER_STOP = 64
STOPS = 48
"""Around the exposed value 1. Step 0 is black."""


def tone_table(display: Mapping[str, Any]) -> list[int]:
    levels = np.exp2(np.arange(STOPS * STEPS_PER_STOP, dtype=np.float32) / STEPS_PER_STOP - STOPS / 2)
    table = to_bytes(shown(np.repeat(levels[None, :, None], 3, axis=2), {"tonemap": display["tonemap"]}))
    return [int(level) for level in table[0, :, 0]]


def encode_radiance(image: Image, display: Mapping[str, Any]) -> str:
    """After bloom and exposure: the high bytes of all steps, then the low ones, deflated, in base64."""
    if display["bloom"]:
        image = _restir.with_bloom(image, display["bloom"])
    stops = np.log2(image.clip(min=np.finfo(np.float32).tiny)) + np.float32(display["exposure"] + STOPS / 2)
    steps = np.where(image > 0, stops * STEPS_PER_STOP + 0.5, 0).clip(0, STOPS * STEPS_PER_STOP - 1).astype(">u2")
    planes = steps.view(np.uint8).reshape(-1, 2).T
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return base64.b64encode(deflate.compress(planes.tobytes()) + deflate.flush()).decode()
