"""Whether two invoices describe an item differently. Wrapping, spacing, case and punctuation do not count."""

import re
from collections import Counter
from collections.abc import Iterable

from dedup_assets.invoices.invoice import Descriptions, Evidence
from dedup_assets.invoices.spelling import fold

MAX_ITEMS = 2000
_LOOK_ALIKES = str.maketrans("l10", "iio")
_WORD = re.compile(r"[^\W\d_]+|\d+")


def by_amount(texts: Iterable[tuple[int, str]]) -> Descriptions:
    """Each text as folded words, under the amount of its item."""
    found: dict[int, list[str]] = {}
    for amount, text in texts:
        if words := _WORD.findall(fold(text)):
            found.setdefault(amount, []).append(" ".join(words))
    return {amount: tuple(lines) for amount, lines in found.items()}


def described_differently(a: Evidence, b: Evidence) -> bool:
    """XML is compared with XML, or else page with page: a page may shorten what its XML says."""
    if a.line_descriptions and b.line_descriptions:
        one, other = a.line_descriptions, b.line_descriptions
    else:
        one, other = a.descriptions, b.descriptions
    return any(_reworded(one[amount], other[amount]) for amount in one.keys() & other.keys())


def _reworded(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """Words were replaced, or a line was lengthened. A line that only one has may be a stamp."""
    own_a, own_b = _own_words(a, b), _own_words(b, a)
    if own_a and own_b:
        return _shape(own_a) != _shape(own_b)
    return _lengthens(a, b, set(own_a)) or _lengthens(b, a, set(own_b))


def _shape(words: list[str]) -> str:
    """A scanner's text layer passes for the page's own text, so its usual slips within a word do not count."""
    text = "".join(words)
    return text.replace("rn", "m").translate(_LOOK_ALIKES) if len(text) > 2 else text


def _own_words(lines: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    """Those left, in their order, when each word of the others has cancelled one."""
    spare, own = Counter(" ".join(others).split()), []
    for word in " ".join(lines).split():
        spare[word] -= 1
        if spare[word] < 0:
            own.append(word)
    return own


def _lengthens(lines: tuple[str, ...], others: tuple[str, ...], own: set[str]) -> bool:
    known = set(others)
    rests = (" ".join(word for word in line.split() if word not in own) for line in lines if line not in known)
    return bool(own) and any(rest in known for rest in rests)
