"""Finds labels in a line: at each word, the longest phrase that the vocabulary knows."""

import re
from itertools import product
from typing import NamedTuple

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.kinds import RECEIPTS, TITLES
from dedup_assets.invoices.page.vocabulary import DATE_WORDS, DOCUMENTS, JOINERS, NUMBER_WORDS, OTHER_TITLES, Meaning
from dedup_assets.invoices.spelling import restore_letters
from dedup_assets.text.folding import fold

_WORD = re.compile(r"(?<![^\W\d])(?>[^\W\d_]+)(?!_+[^\W_])|[#№]")
_WORD_BEFORE = re.compile(r"(?<![\w/-])([^\W\d_]+)\.?[ '/-]{0,2}$")
_COMPOUND = re.compile(r"\w{3,}(?<!be)(?<!um)(?<!ver)(?<!an)(rechnung|factuur|faktura)$")
_MAX_WORDS = 6


class Label(NamedTuple):
    meaning: Meaning
    kind: InvoiceKind | None = None
    """The kind of document that the label names, if it names one."""
    receipt: bool = False
    start: int = 0
    end: int = 0
    after: str = ""
    """The word that stands right before it and may change its meaning, as `warranty` does to `date`."""


def label_key(phrase: str) -> str:
    """The key of a phrase in the lexicon. OCR mixes up `i` and `l`, and no two labels differ by that alone."""
    return "".join("no" if word in "#№" else word for word in _WORD.findall(fold(phrase))).replace("l", "i")


def label_keys(phrases: str) -> list[str]:
    return [label_key(phrase) for phrase in phrases.split(",")]


def _lexicon() -> dict[str, Label]:
    """Builds labels for number and date from each title, in either order: `Invoice no.`, `N° de facture`."""
    receipts = set(label_keys(RECEIPTS))
    titles = {key: kind for kind, phrases in TITLES.items() for key in label_keys(phrases)}
    named = dict.fromkeys(label_keys(DOCUMENTS)) | dict.fromkeys(label_keys(OTHER_TITLES), InvoiceKind.INVOICE)
    lexicon: dict[str, Label] = {}
    for meaning, nouns in (Meaning.NUMBER, label_keys(NUMBER_WORDS)), (Meaning.ISSUE_DATE, label_keys(DATE_WORDS)):
        leading = [noun + joiner for noun, joiner in product(nouns, label_keys(JOINERS))]
        trailing = [link + noun for link, noun in product(("", "s"), nouns)]
        for title, kind in (named | titles).items():
            phrases = [each + title for each in leading] + [title + each for each in trailing]
            distinct = (phrase for phrase in phrases if len(phrase) > 4 or phrase.endswith("nr"))
            lexicon |= dict.fromkeys(distinct, Label(meaning, kind, title in receipts))
    for meaning in Meaning:
        lexicon |= dict.fromkeys(label_keys(meaning.value), Label(meaning, receipt=meaning is Meaning.NUMBER))
    return lexicon | {key: Label(Meaning.TITLE, kind, key in receipts) for key, kind in titles.items()}


_LEXICON = _lexicon()


def find_labels(folded: str, ocr: bool) -> list[Label]:
    text = restore_letters(folded) if ocr else folded
    words = [(word, _word_key(word[0])) for word in _WORD.finditer(text)]
    labels: list[Label] = []
    for at, (word, _) in enumerate(words):
        if (not labels or word.start() >= labels[-1].end) and (label := _longest(text, words[at : at + _MAX_WORDS])):
            before = _WORD_BEFORE.search(text[max(word.start() - 40, 0) : word.start()])
            labels.append(label._replace(start=word.start(), after=before[1] if before else ""))
    return labels


def _word_key(word: str) -> str:
    key = "no" if word in "#№" else word.replace("l", "i")
    compound = key not in _LEXICON and len(word) < 40 and _COMPOUND.match(word)
    return compound[1] if compound else key


def _longest(text: str, words: list[tuple[re.Match[str], str]]) -> Label | None:
    """The longest label that starts with the first of the words, each of which comes with its key."""
    best, phrase, end = None, "", 0
    for word, key in words:
        if end and text[end : word.start()].strip(" .-/'°&("):
            break
        phrase, end = phrase + key, word.end()
        if label := _LEXICON.get(phrase):
            # In `Invoice INV-7` and `Invoice NO2026`, the last word is the start of the number.
            prefix = label.meaning is Meaning.NUMBER and len(key) < 4 and key not in (phrase, "no", "nr")
            best = best if prefix and re.match(r"[-/_]?\d", text[end : end + 2]) else label._replace(end=end)
    return best
