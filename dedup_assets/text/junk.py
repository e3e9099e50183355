"""Tells text from what only passes for it."""

import re

JUNK_SHARE = 0.2

_JUNK = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_UNNAMED_GLYPH = re.compile(r"\(cid:\d+\)")
"""What text extractors write for a glyph without a meaning."""
_SAMPLE = 500
_FEWEST = 4
"""A bullet or an icon beside one word is no junk."""


def is_junk(text: str) -> bool:
    """Tells whether too much of the text is control codes and characters without a meaning."""
    if "(cid:" in text:
        text = _UNNAMED_GLYPH.sub("\ufffd", text)
    # An even step could fall on one column of a table again and again, so the sample is of whole stretches.
    step = max(len(text) // 5, _SAMPLE // 5)
    sample = "".join([text[at : at + _SAMPLE // 5] for at in range(0, len(text), step)])
    return len(_JUNK.findall(sample)) > max(JUNK_SHARE * len(sample), _FEWEST)
