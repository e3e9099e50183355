"""Who issued the invoice, and to whom. Most invoices label only the buyer, so the supplier is scored from clues."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from dedup_assets.invoices.page.labels import Label
from dedup_assets.invoices.page.layout import FieldValue, PageLines, Slot, TextLine
from dedup_assets.invoices.page.names import CONTACT, SEPARATOR, has_legal_form, is_address, is_legal_form, name_in
from dedup_assets.invoices.page.vocabulary import PARTIES, Meaning
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import LEGAL_FORMS, nearly_same, normalise_supplier, supplier_words

_CLUES = {
    "labelled": 7,
    "payee": 3,
    "domain": 3,
    "return address": 3,
    "legal form": 2,
    "first": 3,
    "letterhead": 1,
    "large": 1,
    "address": 1,
    "contact": 1,
    "repeated": 1,
    "foot": 1,
}
_ENOUGH, _SURE, _MARGIN = 3, 5, 2
_DOMAIN = re.compile(r"(?:@|www\.|https?://)([\w.-]{3,60})")
_LETTERHEAD_POINTS = 110
"""Below this, an address without a label is as likely the buyer's, placed for the envelope's window."""
_HEAD_LINES, _FOOT_LINES = 45, 25
_MAX_HEADINGS = 10


class Parties(NamedTuple):
    supplier: FieldValue[str] | None
    buyer_lines: set[TextLine]
    supplier_lines: list[TextLine]


@dataclass
class _Candidate:
    name: str
    line: TextLine
    clues: set[str] = field(default_factory=set)

    @property
    def score(self) -> int:
        return sum(_CLUES[clue] for clue in self.clues)


def read_parties(page: PageLines) -> Parties:
    buyers = _labelled(page, Meaning.BUYER)
    others = buyers + _labelled(page, Meaning.CONSIGNEE)
    buyer_lines = {line for party in others for line in _block(page, party.line)}
    taken = {normalise_supplier(party.value) for party in others}
    ranked = sorted(_candidates(page, buyer_lines, taken), key=lambda each: -each.score)
    if not ranked or ranked[0].score < _ENOUGH:
        return Parties(None, buyer_lines, [])
    best = ranked[0]
    block = _block(page, best.line)
    rival = next((each for each in ranked if not _related(each.name, best.name) and each.line not in block), None)
    sure = best.score >= _SURE and best.score - (rival.score if rival else 0) >= _MARGIN and best.line.confident()
    named_buyer = any(buyer.line.confident() for buyer in buyers)
    if not named_buyer and rival and {"legal form", "address"} <= rival.clues and rival.line.confident():
        buyer_lines = set(_block(page, rival.line))
    return Parties(FieldValue(best.name, best.line, sure), buyer_lines, block)


def _related(a: str, b: str) -> bool:
    return nearly_same(a, b) or supplier_words(a)[:1] == supplier_words(b)[:1]


def _block(page: PageLines, first: TextLine) -> list[TextLine]:
    """A name and the address under it."""
    lines = [first]
    for line in page.column(first, 5, gap=0.8):
        if any(label.meaning in PARTIES and _is_heading(line, label) for label in line.labels):
            break
        lines.append(line)
    return lines


def _is_heading(line: TextLine, label: Label) -> bool:
    """Whether a label heads a party. `From` and `To` are common words, so it needs a colon or a cell of its own."""
    rest = line.text[label.end :].strip()
    translated = bool(re.fullmatch(r"[/(][^\d:]{2,30}:?", rest))
    if label.meaning is Meaning.PAYEE or line.folded.startswith("spett"):
        return True
    if label.meaning is Meaning.SELLER and any(each.kind and each.end + 1 == label.start for each in line.labels):
        return line.folded[label.start : label.end] in ("from", "von", "van", "issued by") and rest[:1].isalpha()
    short = label.end - label.start <= 3 and label.start > 0
    phrase = label.start == 0 and " " in line.text[: label.end] and rest[:1].isupper()
    return not label.after and not short and (rest in ("", ")") or rest[0] == ":" or translated or phrase)


def _labelled(page: PageLines, meaning: Meaning) -> list[FieldValue[str]]:
    headings = ((line, label) for line, label in page.labelled(meaning) if _is_heading(line, label))
    return [found for line, label in islice(headings, _MAX_HEADINGS) if (found := _name_after(page, line, label))]


def _name_after(page: PageLines, line: TextLine, label: Label) -> FieldValue[str] | None:
    offset = line.skip_filler(label.end)
    if offset < len(line.text) and line.text[offset] not in "/(":
        return _name_at(page, Slot(line, offset))
    beside = [each for each in page.right_of(line)[:1] if not _opens_with_party(each)]
    close = [each for each in beside if each.left - line.right < 6 * line.height or line.on_grid]
    under = page.column(line, 4)
    if close and not (under and line.on_grid and name_in(under[0].text) and not line.text.endswith(":")):
        under = close + under
    for other in under:
        if _opens_with_party(other) or (is_address(other.folded) and not other.labels and not name_in(other.text)):
            break
        named = other.labels[:1] and other.labels[0].meaning in (Meaning.NAME, Meaning.CONSIGNEE)
        for slot in page.slots(other, other.labels[0]) if named and _is_heading(other, other.labels[0]) else ():
            if found := _name_at(page, slot):
                return found
        if not _is_label(page, other) and (found := _name_at(page, Slot(other, 0))):
            # A department or the start of a wrapped name may come before the line with the legal form.
            firms = (_name_at(page, Slot(each, 0)) for each in page.column(other, 1, gap=0.6))
            firm = next((each for each in firms if each and has_legal_form(each.value)), None)
            return firm if firm and not has_legal_form(found.value) else found
    return _name_at(page, Slot(beside[0], 0)) if beside and line.text.endswith(":") else None


def _is_label(page: PageLines, line: TextLine) -> bool:
    return any(each.text.startswith(":") for each in page.right_of(line)[:1])


def _opens_with_party(line: TextLine) -> bool:
    return any(
        label.meaning in (Meaning.SELLER, Meaning.BUYER) and _is_heading(line, label) for label in line.labels[:1]
    )


def _name_at(page: PageLines, slot: Slot) -> FieldValue[str] | None:
    """The name that starts there. A long one may be wrapped, with its legal form in the second line."""
    line = slot.line
    later = (each for each in line.labels if each.start > slot.offset and each.meaning is not Meaning.BARE_NUMBER)
    cut = next((each.start for each in later if line.text[each.end :][:1] == ":"), None)
    name = name_in(line.text[slot.offset : cut])
    if name is None:
        return None
    following = page.below(line, gap=0.5)
    if following and name == slot.text and not has_legal_form(name):
        ending = name_in(following.text) or following.text
        is_tail = is_legal_form(ending) or name.endswith(("&", "-", " und", " and"))
        # A label that is centred on two lines belongs to both.
        if is_tail or (has_legal_form(ending) and (left := page.left_of(line)) and left is page.left_of(following)):
            name = f"{name} {ending}"
    return FieldValue(name, line)


def _candidates(page: PageLines, buyer_lines: set[TextLine], taken: set[str]) -> list[_Candidate]:
    found: dict[str, _Candidate] = {}

    def note(name: FieldValue[str], clues: set[str]) -> None:
        candidate = found.setdefault(normalise_supplier(name.value), _Candidate(name.value, name.line))
        candidate.clues |= clues | ({"repeated"} if candidate.line is not name.line else set())

    for name in _labelled(page, Meaning.SELLER):
        note(name, {"labelled"})
    foot = set(page.lines[_HEAD_LINES // 3 :][-_FOOT_LINES:])
    first = True
    for line in dict.fromkeys(page.lines[:_HEAD_LINES] + page.lines[-_FOOT_LINES:]):
        named = None if line in buyer_lines or _is_value(page, line) else _name_at(page, Slot(line, 0))
        if named and line.confident(0.8) and normalise_supplier(named.value) not in taken:
            clues = _clues(page, line, named.value, first)
            note(named, clues | ({"foot"} if line in foot and {"legal form", "contact"} <= clues else set()))
            first = first and not clues & {"address", "return address", "contact", "large"}
    for name in _labelled(page, Meaning.PAYEE):
        if has_legal_form(name.value) or normalise_supplier(name.value) in found:
            note(name, {"payee"})
    own_lines = (line for line in page.lines if line not in buyer_lines)
    domains = [compact(domain) for line in own_lines for domain in _DOMAIN.findall(line.folded)][:20]
    for candidate in found.values():
        if has_legal_form(candidate.name):
            candidate.clues.add("legal form")
        if candidate.clues and _named_in(candidate.name, domains):
            candidate.clues.add("domain")
    return _with_full_names(list(found.values()))


def _is_value(page: PageLines, line: TextLine) -> bool:
    """Whether the line is an item with its price, or follows a label such as `Bank:`."""
    left = page.left_of(line)
    if _is_label(page, line) or any(_is_heading(line, each) for each in line.labels[:2] if each.meaning in PARTIES):
        return True
    if left and left.text.endswith(":") and line.left - left.right < 10 * line.height:
        return True
    return any(each.figures and each.figures[-1].decimal_mark and len(each.text) < 16 for each in page.right_of(line))


def _clues(page: PageLines, line: TextLine, name: str, first: bool) -> set[str]:
    under = page.column(line, 6, gap=1.0)
    parts = SEPARATOR.split(line.folded)[1:]
    on_paper = not (line.scanned or line.on_grid)
    at_top = line.top < _LETTERHEAD_POINTS if on_paper else line in page.lines[:4]
    holds = {
        "first": first and at_top,
        "letterhead": at_top,
        "large": page.is_large(line) and line in page.lines[:_HEAD_LINES],
        "return address": any(map(is_address, parts)) and (len(parts) > 1 or has_legal_form(name)),
        "address": any(is_address(each.folded) for each in under[:3]),
        "contact": any(CONTACT.search(each.folded) for each in (line, *under)),
    }
    return {clue for clue, held in holds.items() if held}


def _named_in(name: str, domains: list[str]) -> bool:
    words = [word for word in supplier_words(name) if word not in LEGAL_FORMS]
    stems = {"".join(words), "".join(words[:2]), *words[:1]}
    return any(stem in domain for stem in stems if len(stem) > 3 for domain in domains)


def _with_full_names(candidates: list[_Candidate]) -> list[_Candidate]:
    """Merges a logo's `Acme` into the foot's `Acme Tools Ltd`: a firm goes by its legal name."""
    legal = sorted((each for each in candidates if "legal form" in each.clues), key=lambda each: -each.score)
    merged = list(legal)
    for brand in (each for each in candidates if "legal form" not in each.clues):
        stem = normalise_supplier(brand.name)
        owner = next((each for each in legal if len(stem) > 2 and stem in normalise_supplier(each.name)), None)
        if owner and "labelled" not in brand.clues:
            owner.clues |= brand.clues | {"repeated"}
        else:
            merged.append(brand)
    return merged
