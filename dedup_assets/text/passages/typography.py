"""What a passage's id ignores: the choices in which one typesetting of a text differs from another."""

import re

from dedup_assets.text.spelling import UNSPACED

_STRAIGHT = {**dict.fromkeys("“”„", '"'), **dict.fromkeys("‘’‚", "'")}
CURLY_QUOTES = "".join(_STRAIGHT)
_STOP_AFTER_SECTION_NUMBER = re.compile(r"(\n\d++(?:\.\d++)++)\. ")
_SPACE_BESIDE_UNSPACED = re.compile(f" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] ))")


def without_typography(text: str) -> str:
    """Returns a text to compare, not to show. Every letter and figure is in it, in order."""
    text = _STOP_AFTER_SECTION_NUMBER.sub(r"\1 ", f"\n{text}").replace("\n\n", " ")
    if text.isascii():
        return text
    for curly, straight in _STRAIGHT.items():
        text = text.replace(curly, straight)
    return _SPACE_BESIDE_UNSPACED.sub("", text)
