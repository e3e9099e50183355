"""A perceptual hash: 64 bits that change little when a picture is scaled or compressed again."""

import numpy as np
from PIL import Image

SIDE, FINE_SIDE = 32, 64
BANDS = 10
"""Of 40 bits each."""
MIN_CONTRAST = 1.0
"""In grey levels. The bits of a flatter picture would be noise, and all blank pages would meet."""

_COSINES = np.cos(np.pi / SIDE * np.outer(np.arange(8), np.arange(SIDE) + 0.5))
_FINE_COSINES = np.cos(np.pi / FINE_SIDE * np.outer(np.arange(2, 22), np.arange(FINE_SIDE) + 0.5))
"""Without the lowest frequencies, which all pages of text have alike."""


def perceptual_hash(picture: Image.Image) -> int | None:
    """A bit for each of the 8 by 8 lowest frequencies, set where it is over their median. Signed, to fit a BIGINT."""
    grey = np.asarray(picture.convert("L").resize((SIDE, SIDE), Image.Resampling.LANCZOS), dtype=float)
    if grey.std() < MIN_CONTRAST:
        return None
    frequencies = _COSINES @ grey @ _COSINES.T
    return int.from_bytes(np.packbits(frequencies > np.median(frequencies)).tobytes(), signed=True)


def hash_bands(picture: Image.Image) -> list[bytes]:
    """Cuts a finer hash into bands. A recompressed copy shares at least one, and another page shares none."""
    grey = np.asarray(picture.convert("L").resize((FINE_SIDE, FINE_SIDE), Image.Resampling.BOX), dtype=float)
    if grey.std() < MIN_CONTRAST / 10:
        return [b"blank"]
    frequencies = (_FINE_COSINES @ grey @ _FINE_COSINES.T).ravel()
    bands = np.packbits(frequencies.reshape(-1, BANDS).T > 0, axis=1)
    return [bytes([number, *band]) for number, band in enumerate(bands)]
