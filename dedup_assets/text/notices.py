"""Tells a notice that has come in place of many pages, such as a bot check or a login, from a site-wide edit.

A page's *own* tokens are those outside all wording that other pages repeat. After an edit, a page still has its own
text, or has another. A notice has next to none: a request id, the time, the page's address or title.
"""

import re
import string
from collections import Counter
from collections.abc import Iterable

Shingle = tuple[str, ...]

_MOST_OWN_TOKENS = 24
_LOST_FOR_EACH_OWN_WORD = 4
_REPEATED_SHARE = 0.05
_HEAD = 30_000
"""Characters of a page that are looked at."""
_UNSPACED = "\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
"""An address is one token. In scripts without spaces, each character is."""
_NO_WORD = re.compile(r"[\d/_=@]|\w\.\w")


class NoticeDetector:
    def __init__(self, old_pages: Iterable[str], new_pages: Iterable[str]) -> None:
        """Learns the repeated wording from the changed pages, or a sample of them, as they were and as they are."""
        self._old_wording, self._new_wording = _repeated(old_pages), _repeated(new_pages)

    def is_notice(self, old_text: str, new_text: str) -> bool:
        new = _tokens(new_text)
        new_own = _own(new, self._new_wording)
        if not new or len(new_own) > min(_MOST_OWN_TOKENS, len(new) / 2):
            return False
        if not (old := _tokens(old_text)):
            return True
        old_shingles = set(_shingles(old))
        # A notice may stand inside the site's frame, or replace pages that differ in nothing but numbers.
        mostly_kept = 2 * len(old_shingles.intersection(_shingles(new))) > len(old_shingles)
        lost = _own(old, self._old_wording) - new_own if mostly_kept else set(old) - set(new)
        return len(_words(lost)) > _LOST_FOR_EACH_OWN_WORD * len(_words(new_own))


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text[:_HEAD])


def _shingles(tokens: list[str]) -> list[Shingle]:
    """Returns runs of three tokens, padded at both ends so that token `i` lies in shingles `i` to `i + 2`."""
    padded = ["", "", *tokens, "", ""]
    return list(zip(padded, padded[1:], padded[2:], strict=False))


def _repeated(pages: Iterable[str]) -> set[Shingle]:
    counts: Counter[Shingle] = Counter()
    total = 0
    for page in pages:
        counts.update(set(_shingles(_tokens(page))))
        total += 1
    fewest = max(2, _REPEATED_SHARE * total)
    return {shingle for shingle, count in counts.items() if count >= fewest}


def _own(tokens: list[str], wording: set[Shingle]) -> set[str]:
    repeated = [shingle in wording for shingle in _shingles(tokens)]
    return {token for i, token in enumerate(tokens) if not (repeated[i] or repeated[i + 1] or repeated[i + 2])}


def _words(tokens: set[str]) -> set[str]:
    """Returns the tokens that are no numbers, ids or addresses."""
    return {token for token in tokens if token.strip(string.punctuation) and not _NO_WORD.search(token)}
