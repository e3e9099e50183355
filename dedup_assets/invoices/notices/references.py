"""Finds the other invoices that a file names, and what it does to them."""

import re
from collections.abc import Iterable, Iterator

from dedup_assets.invoices.invoice import Invoice, InvoiceKind, Reference, RelationKind
from dedup_assets.invoices.notices.wording import INVOICE_WORD, Sentence, any_of, has_digit, without_dates
from dedup_assets.invoices.numbers import is_iban, loose_key, normalise_number

_MAX_REFERENCES = 50
_REPLACING = any_of(
    r"replaces|replacing|replacement (?:for|of|to)|supersedes|superseding|in (?:place|lieu) of|instead of|corrects|"
    r"correction (?:of|to|for)|amends|amendment (?:of|to)|re-?issue of|revision of|(?:corrected|revised) version of",
    r"ersetzt(?! durch)|ersetzen|ersatz fur|anstelle|korrigiert|\w*korrektur (?:zur?|der|von)|"
    r"berichtigung (?:zur?|der)",
    r"remplace|en remplacement de|rectifie|sustituye|reemplaza|en sustitucion de|rectifica",
    r"vervangt|ter vervanging van|correctie (?:op|van)|sostituisce|in sostituzione d\w+|rettifica",
    r"substitui|zastepuje|nahrazuje|ersatter|erstatter|korvaa",
)
_CREDITING = any_of(r"against|credits?(?: for)?|cancels|reverses|applie[sd] to")
_SETTLING = any_of(r"(?:payment|paid|settlement) (?:received )?(?:with thanks )?(?:for|of|against)")
_SUCCESSOR = any_of(
    r"(?:replaced|superseded) (?:by|with)|new|replacement|next|ersetzt durch|neue[nr]?|remplacee? par|nouvelle",
    r"sustituida por|nueva|vervangen door|nieuwe|sostituita da\w*|nuova",
)
_ORIGINAL = any_of(
    r"original|corrected|replaced|cancell?ed|ursprung\w*|original\w+|d'origine|initiale|rectificada|oorspronkelijke?",
    r"originari[ao]|korygowan\w+",
)
_NUMBER_WORD = r"(?:numbers?|nummer|numero|numer|num|nos?|nro?|n|ref(?:erence)?|id|cislo|c)"
_FILLER = (
    r"(?:the|our|your|tax|vat|sales|previous|earlier|original|credit|note|die|unsere|la|notre|d'origine|initiale|de|"
    r"onze|a|nuestra|rectificada|nostra|originale|dated|of|from|vom|du|del|van|mit|der|with)"
)
_GAP = r"[\s:#°.,()-]*"
_NUMBER = r"(?P<number>(?:[a-z]{1,4} (?=\d))?[a-z\d](?:[\w/.-]{0,38}[a-z\d])?)(?![\w%]|,\d)"
_NAMED = re.compile(rf"{_GAP}(?:(?:{_FILLER}|{_NUMBER_WORD})(?![a-z]|-\d){_GAP}){{0,5}}{_NUMBER}")
_FURTHER = re.compile(rf"\s*(?:[,&+]|and|und|et|y|en|e)\s+(?:{_NUMBER_WORD}\b{_GAP})?{_NUMBER}")
_INVOICE = re.compile(rf"(?<![a-z]){INVOICE_WORD}(?:(?![a-z])|(?={_NUMBER_WORD}\b))")
_LABEL_BEFORE = re.compile(rf"{INVOICE_WORD}[\s:#]+$")
_TOKEN = re.compile(r"(?<![\w,])[a-z\d](?:[\w/.-]{0,38}[a-z\d])?(?![\w%@]|,\d)")
_AMOUNT = re.compile(r"(?:[a-z]{3} ?)?[\d.]+\.\d\d")
_REACH = 45
"""How many characters may stand between a verb and the invoice that it is about."""


def find_references(invoice: Invoice, sentences: Iterable[Sentence]) -> tuple[Reference, ...]:
    """The references that the invoice has already, and then those in its sentences. It never names itself."""
    found = {loose_key(each.number): each for each in invoice.references}
    own = loose_key(invoice.number or "")
    for sentence in sentences:
        for reference in _references_in(invoice, sentence) if has_digit(sentence.text) else ():
            if (key := loose_key(reference.number)) != own and len(found) < _MAX_REFERENCES:
                found.setdefault(key, reference)
    return tuple(found.values())


def quoted_numbers(sentences: Iterable[Sentence]) -> list[str]:
    """Whatever in the text could be an invoice's number, with or without a label, in the order of the text."""
    found: dict[str, None] = {}
    for sentence in sentences:
        for token in _TOKEN.finditer(without_dates(sentence.folded)) if has_digit(sentence.text) else ():
            if len(token[0]) >= 3 and (number := _number(sentence, *token.span())):
                found[number] = None
    return list(found)


def _references_in(invoice: Invoice, sentence: Sentence) -> Iterator[Reference]:
    text = without_dates(sentence.folded)
    for word in _INVOICE.finditer(text):
        before = text[max(word.start() - _REACH, 0) : word.start()]
        if word[0] == "inv" and _LABEL_BEFORE.search(before):
            continue
        # `INV-7` is the number itself, and no word for it.
        start = word.start() if re.match(r"(?:inv|rg|fact|fatt|fra)[-/]", text[word.start() :]) else word.end()
        if kind := _relation(invoice, before, text[word.start() : word.end() + 12]):
            yield from (Reference(kind, number) for number in _numbers_at(sentence, text, start))
    reverses = invoice.kind is InvoiceKind.CREDIT_NOTE
    verbs = [(_REPLACING, RelationKind.REPLACES)]
    verbs += [(_CREDITING, RelationKind.CREDITS)] * reverses + [(_SETTLING, RelationKind.SETTLES)] * invoice.receipt
    for pattern, kind in verbs:
        for verb in pattern.finditer(text):
            # Without the word `invoice`, it could be a quantity, or a spare part that replaces another.
            for number in _numbers_at(sentence, text, verb.end()):
                if same_series(number, invoice.number) or (kind is not RelationKind.REPLACES and number[0].isalpha()):
                    yield Reference(kind, number)


def _relation(invoice: Invoice, before: str, label: str) -> RelationKind | None:
    """What the file does to an invoice that it names after these words."""
    if _SUCCESSOR.search(before[-22:]) and not _REPLACING.search(before[-22:]):
        return None
    if invoice.kind is InvoiceKind.CREDIT_NOTE:
        return RelationKind.CREDITS
    if _REPLACING.search(re.split(r"\d|, (?:see|cf)", before)[-1]):
        return RelationKind.REPLACES
    if invoice.kind is InvoiceKind.CORRECTION or (invoice.total_minor or 0) < 0:
        kind = RelationKind.CREDITS if (invoice.total_minor or 0) < 0 else RelationKind.REPLACES
        return kind if _ORIGINAL.search(before[-22:] + label) or re.search(r"\b(?:to|for|zur?) $", before) else None
    # An invoice may mention the payment of an earlier one, and is no receipt for that.
    return RelationKind.SETTLES if invoice.receipt else None


def same_series(number: str, other: str | None) -> bool:
    """Whether two numbers are written alike, and begin alike."""
    shapes = {re.sub(r"\d+", "0", each) for each in (number, other or "")}
    return len(shapes) == 1 and number[:2] == (other or "")[:2]


def _numbers_at(sentence: Sentence, text: str, start: int) -> Iterator[str]:
    """Yields the number that follows a place in the text, and those that are listed after it."""
    match = _NAMED.match(text, start)
    while match:
        begin, end = match.span("number")
        if " " in match["number"] and not sentence.text[begin:end].isupper():
            return
        if not (number := _number(sentence, begin, end)):
            return
        yield number
        match = _FURTHER.match(text, end)
        if match and not same_series(sentence.text[slice(*match.span("number"))].upper(), number):
            return


def _number(sentence: Sentence, start: int, end: int) -> str | None:
    written = sentence.folded[start:end]
    return None if _AMOUNT.fullmatch(written) or is_iban(written) else normalise_number(sentence.text[start:end])
