"""A perceptual hash: 64 bits that change little when a picture is scaled or compressed again."""

import numpy as np
from PIL import Image

SIDE = 32
MIN_CONTRAST = 1.0
"""In grey levels. The bits of a flatter picture would be noise, and all blank pages would meet."""

_COSINES = np.cos(np.pi / SIDE * np.outer(np.arange(8), np.arange(SIDE) + 0.5))


def perceptual_hash(picture: Image.Image) -> int | None:
    """A bit for each of the 8 by 8 lowest frequencies, set where it is over their median. Signed, to fit a BIGINT."""
    grey = np.asarray(picture.convert("L").resize((SIDE, SIDE), Image.Resampling.LANCZOS), dtype=float)
    if grey.std() < MIN_CONTRAST:
        return None
    frequencies = _COSINES @ grey @ _COSINES.T
    return int.from_bytes(np.packbits(frequencies > np.median(frequencies)).tobytes(), signed=True)
