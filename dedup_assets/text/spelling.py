"""One spelling for one visible string. NFKC would not do: it turns 10² into 102."""

import re
import unicodedata

_SAME_TO_THE_EYE = {
    **dict.fromkeys("\u00ad\u034f\u061c\u180e\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff", ""),
    **dict.fromkeys("\u202a\u202b\u202c\u2061\u2062\u2063\u2064\u2066\u2067\u2068\u2069", ""),
    **dict.fromkeys("\u2010\u2011\u2212", "-"),
    **{
        # Ligatures, Arabic letters in their joined forms, and radicals that PDFs give in place of ideographs.
        chr(code): unicodedata.normalize("NFKC", chr(code))
        for first, last in ((0x132, 0x133), (0xFB00, 0xFB17), (0xFB50, 0xFBFF), (0xFE80, 0xFEFC), (0x2F00, 0x2FD5))
        for code in range(first, last + 1)
    },
}
_RESPELT = re.compile(f"[{''.join(_SAME_TO_THE_EYE)}]")
_SOFT_BREAK = re.compile(r"\u00ad[^\S\n]*+\n\s*+")
_LINE_END_HYPHEN = re.compile(r"-(?<=\w-)[^\S\n]*+\n\s*+(?=(\w+))")
_COMPOUND = re.compile(r"-(?<=(\w\w-))(\w+)")
_BETWEEN_LETTERS = re.compile(r"-(?<=[^\W\d_]-) ?(?=[^\W\d_])")
_UNSPACED = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f"
_IN_UNSPACED_SCRIPT = re.compile(f"[{_UNSPACED}]")
_BREAK_IN_UNSPACED_SCRIPT = re.compile(rf"\n(?<=[{_UNSPACED}]\n)[^\S\n]*+(?=[{_UNSPACED}])")
_SPACE_IN_UNSPACED_SCRIPT = re.compile(rf" (?:(?<=[{_UNSPACED}] )|(?=[{_UNSPACED}]))")


def respelt(text: str) -> str:
    """Composed, with no ligatures or invisible characters. White space is left as it is."""
    if text.isascii():
        return text
    if _RESPELT.search(text):
        text = _RESPELT.sub(lambda found: _SAME_TO_THE_EYE[found[0]], _SOFT_BREAK.sub("", text))
    return _BREAK_IN_UNSPACED_SCRIPT.sub("", unicodedata.normalize("NFC", text))


def dehyphenated(text: str) -> str:
    """Joins what a hyphen breaks at a line's end.

    The hyphen stays beside a digit or a capital, and in a compound that the text also has within a line.
    """
    if not _LINE_END_HYPHEN.search(text):
        return text
    compounds = set(_COMPOUND.findall(text))

    def joint(found: re.Match[str]) -> str:
        head, tail = text[max(found.start() - 2, 0) : found.start() + 1], found[1]
        return "" if head[-2].islower() and tail[0].islower() and (head, tail) not in compounds else "-"

    return _LINE_END_HYPHEN.sub(joint, text)


def without_line_break_traces(text: str) -> str:
    """Takes out what another line width would have put elsewhere. For the hash only: the look checks hyphens."""
    if not text.isascii():
        text = _SPACE_IN_UNSPACED_SCRIPT.sub("", text) if _IN_UNSPACED_SCRIPT.search(text) else text
        text = text.replace("\u2014 ", "\u2014")
    return _BETWEEN_LETTERS.sub("", text) if "-" in text else text
