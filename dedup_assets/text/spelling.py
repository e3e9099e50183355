"""One spelling for one visible string. NFKC would not do: it turns 10² into 102."""

import re
import unicodedata
from itertools import islice

_VARIANTS = {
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
_VARIANT = re.compile(f"[{''.join(_VARIANTS)}]")
_ASCII = bytes(range(128))
_SOFT_BREAK = re.compile(r"\u00ad[^\S\n]*+\n\s*+")
_LINE_END_HYPHEN = re.compile(r"-(?<=\w-)[^\S\n]*+\n\s*+(?=(\w+))")
_COMPOUND = re.compile(r"-(?<=(\w\w-))(\w+)")
_BREAK_IN_PATH = re.compile(r"\n(?:(?<=\w/\n)(?=\w[\w-]{0,40}[/.]\w)|(?<=\w:\n)(?=//\w))")
_LONG_TEXT, _SAMPLE = 10_000, 24
UNSPACED = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f"
"""The ranges of scripts that put no spaces between words."""
_BREAK_IN_UNSPACED_SCRIPT = re.compile(rf"\n(?<=[{UNSPACED}]\n)[^\S\n]*+(?=[{UNSPACED}])")


def normalise_spelling(text: str) -> str:
    """Returns the text composed, with no ligatures or invisible characters. White space is left as it is."""
    if text.isascii():
        return text
    return _BREAK_IN_UNSPACED_SCRIPT.sub("", unicodedata.normalize("NFC", _fold_variants(text)))


def decompose(text: str) -> str:
    """Like `normalise_spelling`, but keeps accents apart and line breaks, so that a text's pieces add up to it."""
    return text if text.isascii() else unicodedata.normalize("NFD", _fold_variants(text))


def beyond_ascii(text: str) -> str:
    """Returns the other characters. Where they are few, a search among them is ten times as fast as one in the text."""
    return text.encode(errors="ignore").translate(None, _ASCII).decode()


def _fold_variants(text: str) -> str:
    if not _VARIANT.search(beyond_ascii(text)):
        return text
    return _VARIANT.sub(lambda found: _VARIANTS[found[0]], _SOFT_BREAK.sub("", text))


def dehyphenate(text: str) -> str:
    """Joins what a hyphen breaks at a line's end.

    The hyphen stays beside a digit or a capital, in a compound that the text also has within a line, and all through
    a text that breaks no words. A path or a link that is broken after a slash is joined too.
    """
    text = _BREAK_IN_PATH.sub("", text)
    if not _LINE_END_HYPHEN.search(text):
        return text
    if len(text) >= _LONG_TEXT and not _breaks_words(text):
        return _LINE_END_HYPHEN.sub("-", text)
    compounds = set(_COMPOUND.findall(text))

    def joint(found: re.Match[str]) -> str:
        head, tail = text[max(found.start() - 2, 0) : found.start() + 1], found[1]
        return "" if head[-2].islower() and tail[0].islower() and (head, tail) not in compounds else "-"

    return _LINE_END_HYPHEN.sub(joint, text)


def _breaks_words(text: str) -> bool:
    """Whether words that hyphens part at the ends of lines are found whole elsewhere, as is usual in a long text."""
    breaks = (found for found in _LINE_END_HYPHEN.finditer(text) if found[1].islower())
    words = [
        text[max(each.start() - 4, 0) : each.start()].split()[-1] + each[1][:4] for each in islice(breaks, _SAMPLE)
    ]
    return 5 * sum(word in text for word in words) > len(words)
