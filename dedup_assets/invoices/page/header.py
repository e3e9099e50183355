"""The invoice's number and date."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from math import inf
from typing import NamedTuple

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.numbers import is_iban, normalise_number, skeleton
from dedup_assets.invoices.page.labels import Label, label_key, label_keys
from dedup_assets.invoices.page.layout import FieldValue, PageLines, Slot, TextLine
from dedup_assets.invoices.page.vocabulary import DATED, NEUTRAL, PARTIES, QUOTING, Meaning
from dedup_assets.invoices.stamps import HANDLED
from dedup_assets.text.dates import DateMatch, DateOrder, find_dates

NUMBER_CONFIDENCE = 0.95
"""OCR gives one confidence for a whole line, and a single wrong digit hardly lowers it."""
GUESS, PLAIN, NAMED, OWN = range(4)
"""How well a label ties a value to this document: not at all, `No.`, `Document no.`, `Invoice no.`."""

_OLDEST_YEAR = 2015
"""A reading with the year first is a rival only if it is recent enough for an invoice."""
_PART = r"[^\W_](?:[\w/.\-‐‑–]*[^\W_])?"
_NUMBER = re.compile(
    rf"(?:[A-Z]{{1,5}}(?: ?[-/] ?| )(?=\S*\d))?{_PART}(?:(?: ?[-/] ?| )(?=\d){_PART})*(?: [A-Z](?!\S))?"
    r"(?i:,? (?:bis|ter|(?:rev|revision|version|v|part|teil|corr)\.? ?(?:\d{1,2}|[a-z])|rev)\b)?"
)
_SUBJECT_AND_YEAR = re.compile(r"(?:[^\W\d_]{4,}|[A-Z][a-z]{2}) 20\d\d")
"""`Invoice March 2026` has no number."""
_RECEIPT_NUMBER = re.compile(r"\b(?:R|RC|INV|CS|SI)-?\d{6,}\b")
_RUN_TOGETHER = re.compile(r"(20\d\d)(\d\d)(\d\d)|(\d\d) (\d\d) (20\d\d)")
_STAMPED = re.compile("|".join([*HANDLED, "scan|fax|print|druck|imprim|until|from|bis"]))
_DATED = frozenset(label_keys(DATED))
_TRANSLATION = re.compile(r"[/(] ?[^\d:]{2,30}(?:[:)]|$)|\(BT-\d+\)")
_PLACE_BEFORE = re.compile(r"[^\d:,]{2,30}, ?(?:den|le|am|il|li|a|dnia|op)? ?|(?:fait )?a [^\d:,]{2,30} le |le |\W*")
_TIME = re.compile(r"[ ,t-]{0,3}(?:(?:a|at|um|om|ore) )?\d\d?[:h]\d\d")
_DATE_LABELS = Meaning.ISSUE_DATE, Meaning.DATE, Meaning.SALE_DATE, Meaning.OTHER_DATE


class FoundNumber(NamedTuple):
    value: str | None
    """None for a placeholder."""
    rank: float
    kind: InvoiceKind | None
    line: TextLine
    end: int


class FoundDate(NamedTuple):
    written: DateMatch
    rank: float
    line: TextLine


def find_numbers(page: PageLines, kind: InvoiceKind | None, title: TextLine | None) -> list[FoundNumber]:
    """The numbers that follow a label or a title, the likeliest first."""
    found = []
    for line, label in page.labelled(Meaning.NUMBER, Meaning.TITLE, Meaning.BARE_NUMBER):
        rank = _number_rank(page, line, label, kind, title)
        if rank is None:
            continue
        for slot in _slots(page, line, label):
            if slot.below and label.meaning is Meaning.TITLE and page.above(slot.line) is not line:
                continue
            if value := _number_at(page, slot, label):
                end = slot.offset + len(value)
                found.append(FoundNumber(normalise_number(value), rank, label.kind, slot.line, end))
                break
    return sorted(found, key=lambda each: -each.rank)


def read_number(found: list[FoundNumber]) -> FieldValue[str] | None:
    if not found or found[0].value is None:
        return None
    best = found[0]
    rivals = {skeleton(each.value or "") for each in found if each.rank == best.rank}
    sure = best.rank >= PLAIN and len(rivals) == 1 and best.line.confident(NUMBER_CONFIDENCE)
    return FieldValue(found[0].value, best.line, sure)


def number_beside(page: PageLines, dates: list[FoundDate]) -> list[FoundNumber]:
    """The numbers in the row of the date and time, where some tills print theirs without a label."""
    row = page.row(dates[0].line) if dates and _TIME.match(dates[0].line.folded, dates[0].written.end) else []
    matches = ((line, match) for line in row for match in _RECEIPT_NUMBER.finditer(line.text))
    return [FoundNumber(normalise_number(match[0]), GUESS, None, line, match.end()) for line, match in matches]


def _number_rank(
    page: PageLines, line: TextLine, label: Label, kind: InvoiceKind | None, title: TextLine | None
) -> float | None:
    opens = not label.after or (label.after in NEUTRAL and label.after not in QUOTING)
    if label.meaning is Meaning.BARE_NUMBER:
        return _bare_rank(page, line, label, title)
    if label.meaning is Meaning.TITLE and not (opens or line is title):
        return None
    if label.after in QUOTING or not (opens or line is title or ":" in line.text[label.end : label.end + 3]):
        return GUESS if label.kind == InvoiceKind.INVOICE else None
    if re.match(r"(?:inv|rcpt)[ /-]?\d", line.folded[label.start :]):
        return None  # `INV 1041` is a number with its prefix
    if label.kind is None:
        return NAMED - 0.5 * label.receipt if opens else None
    if label.kind == kind or kind is None:
        return OWN - 0.5 * label.receipt - 0.2 * (label.meaning is Meaning.TITLE)
    # On a credit note, `Invoice no.` is its own number only if it shows no other.
    return PLAIN if label.kind == InvoiceKind.INVOICE else None


def _bare_rank(page: PageLines, line: TextLine, label: Label, title: TextLine | None) -> float | None:
    """Ranks a lone `No.`, which away from the title and the date may be a house's. `Number` counts anywhere."""
    word = line.folded[label.start : label.end]
    if word in ("ref", "reference"):
        return PLAIN if label.start == 0 and title and page.above(line) is title else None
    if word == "id" or (word == "n" and line.folded[label.end : label.end + 1] not in "°."):
        return None
    if line is title and label.after not in QUOTING:
        return PLAIN + 0.5 if not label.after or any(each.kind for each in line.labels[:1]) else None
    if label.after or line.text[: label.start].strip(" ("):
        return None
    above = page.above(line, 3)
    near = [*page.row(line), above, page.below(line)]
    if title in near:
        return PLAIN + 0.5
    dated = any(each.meaning in (Meaning.ISSUE_DATE, Meaning.DATE) for other in near if other for each in other.labels)
    if dated:
        return PLAIN + 0.2
    of_party = above and any(each.meaning in PARTIES for each in above.labels)
    return PLAIN if title and len(word) > 4 and not of_party else None


def _slots(page: PageLines, line: TextLine, label: Label) -> Iterator[Slot]:
    """Where the value may be, past a translation of the label, as in `Numer / Number:`."""
    if translation := _TRANSLATION.match(line.text, line.skip_filler(label.end)):
        label = label._replace(end=translation.end())
    return page.slots(line, label)


def _number_at(page: PageLines, slot: Slot, label: Label) -> str | None:
    line = slot.line
    relabelled = any(each.start == slot.offset and each.meaning is Meaning.BARE_NUMBER for each in line.labels)
    if relabelled and label.meaning is Meaning.TITLE:
        return None
    # A date after the number ends it, but `FV 12/06/2026` is a number.
    stops = [day.start for day in line.dates if re.search(r"\d.* $|[a-z]\.? $", line.text[slot.offset : day.start])]
    match = _NUMBER.match(line.text[slot.offset : min(stops, default=None)])
    if not match or is_iban(match[0]):
        return None
    value, end = match[0], slot.offset + match.end()
    if not any(map(str.isdigit, value)):
        return value if label.meaning is Meaning.NUMBER and value.lower() in ("n/a", "tbd", "draft") else None
    rest = line.folded[end:].strip()
    is_date = any(day.start == slot.offset and day.end >= end for day in line.dates)
    if re.match(r"[,:]\d|%|[€$£]", rest) or (is_date and (label.meaning is not Meaning.NUMBER or slot.below)):
        return None
    if label.meaning is not Meaning.NUMBER or slot.below:
        followed = any(end <= each.start <= end + 3 for each in line.labels) or label_key(rest.split(" ")[0]) in _DATED
        if (rest and not followed and rest[0] not in "(-") or re.fullmatch(r"\d+\.\d\d", value):
            return None
    if slot.below and _heads_list(page, line):
        return None
    if label.meaning is Meaning.TITLE and _SUBJECT_AND_YEAR.fullmatch(value):
        return None
    if label.meaning is Meaning.TITLE and line.labels[:1] != [label] and not re.search(r"\d\d\d", value):
        return None
    return value


def _heads_list(page: PageLines, line: TextLine) -> bool:
    """Whether like values follow below: then this is a column of items or of other invoices."""
    following = page.below(line, gap=3)
    return following is not None and re.sub(r"\d+", "0", following.text) == re.sub(r"\d+", "0", line.text)


def find_issue_dates(page: PageLines, kind: InvoiceKind | None, number: FoundNumber | None) -> list[FoundDate]:
    """The dates that may be that of issue, the likeliest first."""
    found, of_items, taken = [], [], set()
    for line, label in page.labelled(*_DATE_LABELS):
        dated = ((slot, written) for slot in _slots(page, line, label) if (written := _date_at(slot)))
        for slot, written in islice(dated, 1):
            taken.add((slot.line, written.start))
            if (rank := _date_rank(label, kind)) is None:
                continue
            if not (rank <= NAMED and slot.below and _in_item_table(page, slot.line)):
                # Of two dates with the same label, the invoice's stands next to its number.
                near = number is not None and abs(number.line.middle - slot.line.middle) < 1.6 * line.height
                found.append(FoundDate(written, rank + 0.1 * near, slot.line))
            elif rank == NAMED:
                days = {day.readings for each in (slot.line, *page.column(slot.line, 1, gap=3)) for day in each.dates}
                of_items.append(FoundDate(written, PLAIN + 0.2 if len(days) == 1 else GUESS, slot.line))
    if number and (after_number := _date_after(page, number)):
        found.append(after_number)
    found += _dates_in_titles(page, kind)
    for line in page.lines:
        for written in line.dates[:1]:
            if (line, written.start) not in taken and _stands_alone(page, line, written):
                found.append(FoundDate(written, PLAIN, line))
    # An item's date is the invoice's only if the page has given none above it.
    top = min((each.line.top for each in found if each.rank >= PLAIN), default=inf)
    found += [each for each in of_items if each.line.top <= top]
    return sorted(found, key=lambda each: -each.rank)


def _dates_in_titles(page: PageLines, kind: InvoiceKind | None) -> Iterator[FoundDate]:
    """The dates of titles, as in `Your invoice of 3 April 2026`, where the line says no more."""
    for line, label in page.labelled(Meaning.TITLE):
        if label.kind == kind and len(line.dates) == 1 and NEUTRAL.issuperset(line.folded[: label.start].split()):
            written = line.dates[0]
            if label_key(line.folded[label.end : written.start]) in _DATED and not line.text[written.end :].strip():
                yield FoundDate(written, PLAIN + 0.1, line)


def only_date(page: PageLines) -> list[FoundDate]:
    """The last resort: the page's one date that no label gives another meaning."""
    others = Meaning.OTHER_DATE, Meaning.ORDER
    slots = (slot for line, label in page.labelled(*others) for slot in page.slots(line, label))
    labelled = {slot.line for slot in slots if not slot.below or any(day.start == 0 for day in slot.line.dates)}
    free = (line for line in page.lines if line not in labelled and not _STAMPED.search(line.folded))
    found = [FoundDate(written, GUESS, line) for line in free for written in line.dates]
    return found if len({each.written.readings for each in found}) == 1 else []


def read_date(found: list[FoundDate], order: DateOrder | None, year_may_lead: bool) -> FieldValue[date] | None:
    day = found[0].written.resolve(order) if found else None
    if day is None:
        return None
    best = found[0]
    rivals = (each.written for each in found if each.rank == best.rank)
    agreed = all(day in (*each.readings, each.year_first) for each in rivals)
    other = best.written.year_first if year_may_lead else None
    clear = not other or other.year < _OLDEST_YEAR or other in best.written.readings
    return FieldValue(day, best.line, best.rank >= PLAIN and agreed and clear and best.line.confident())


def _date_rank(label: Label, kind: InvoiceKind | None) -> float | None:
    if label.meaning is Meaning.OTHER_DATE or label.after in QUOTING:
        return None
    if label.meaning is Meaning.SALE_DATE:
        return GUESS
    if label.meaning is Meaning.DATE:
        return None if label.after else NAMED
    if label.kind in (None, kind) or kind is None:
        return OWN - 0.5 * label.receipt - 0.3 * (label.kind is None and bool(label.after))
    return PLAIN + 0.5 if label.kind == InvoiceKind.INVOICE else None


def _date_at(slot: Slot) -> DateMatch | None:
    """The date that starts there. A weekday or a stray letter may come first."""
    if digits := _RUN_TOGETHER.fullmatch(slot.text):
        spelled = find_dates("/".join(filter(None, digits.groups())))
        return spelled[0]._replace(start=slot.offset, end=len(slot.line.text)) if spelled else None
    written = next((day for day in slot.line.dates if day.start >= slot.offset), None)
    if written is None or not re.fullmatch(r"(?:[a-z]{1,10}[.,:]* ?)?", slot.line.folded[slot.offset : written.start]):
        return None
    between = [each for each in slot.line.labels if slot.offset <= each.start < written.start]
    return None if any(each.meaning in _DATE_LABELS for each in between) else written


def _date_after(page: PageLines, number: FoundNumber) -> FoundDate | None:
    """The date of a number, as in `No. 7 of 3 April 2026`, which may run on into the next cell or line."""
    between = ""
    following = page.right_of(number.line)[:2] or page.column(number.line, 1)
    for line, offset in (number.line, number.end), *((each, 0) for each in following):
        written = next((day for day in line.dates if day.start >= offset), None)
        between += line.folded[offset : written.start if written else None]
        if written:
            quoted = number.rank <= PLAIN
            if label_key(between) in _DATED:
                return FoundDate(written, PLAIN + 0.5 if quoted else OWN - 0.2, line)
            adjoins = line is number.line and not between.strip(" ,-/(")
            return FoundDate(written, PLAIN, line) if adjoins else None
    return None


def _in_item_table(page: PageLines, line: TextLine) -> bool:
    row = page.row(line)
    priced = sum(len(each.prices) for each in row)
    described = any(len(each.text) > 8 and not each.figures and not each.dates for each in row)
    return _heads_list(page, line) or priced > 1 or (priced == 1 and described)


def _stands_alone(page: PageLines, line: TextLine, written: DateMatch) -> bool:
    """Whether a date has nothing but a place before it or a time after it, as in letters and till receipts."""
    rest = line.folded[written.end :]
    if len(line.dates) > 1 or not (_TIME.match(rest) or not rest.strip(" .")):
        return False
    before = line.folded[: written.start]
    timed = _TIME.match(rest) or re.search(r"\d:\d\d ?(?:[ap]m)?\W+$", before)
    after_codes = timed and re.search(r"\d ?(?:[ap]m)?\W+$", before) and not _STAMPED.search(before)
    if not (after_codes or _PLACE_BEFORE.fullmatch(before)):
        return False
    labelled = (left := page.left_of(line)) and left.text.endswith(":")
    return not labelled and not any(each.prices for each in page.row(line))
