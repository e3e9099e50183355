"""Finds the amounts on a page, and what their captions say they are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from itertools import combinations, takewhile

from dedup_assets.invoices.amounts import Figure
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.page.words import Word


class Role(Enum):
    GROSS = auto()
    """A total that says it is the final one, or that it includes tax."""
    TOTAL = auto()
    DUE = auto()
    SOME_TOTAL = auto()
    """A total of something that the vocabulary does not know."""
    NET = auto()
    TAX = auto()
    ROUNDING = auto()
    PAID = auto()
    WITHHELD = auto()
    TENDER = auto()
    """Cash handed over, change, or a card."""
    CARRIED = auto()
    """A balance from earlier invoices."""
    DISCOUNT = auto()
    CHARGE = auto()
    """Carriage, a fee or a tip."""
    UNKNOWN = auto()


SUMS = Role.GROSS, Role.TOTAL, Role.DUE
"""What may be the total, the likeliest first."""

_WITH_A_ROLE = frozenset(
    Term[name]
    for name in "TOTAL AMOUNT GROSS NET TAX DUE PAID WITHHELD TENDER CARRIED ROUNDING DISCOUNT CHARGE".split()
)
"""A caption without any of these gives its amount no role."""
_OF_AMOUNTS = _WITH_A_ROLE.union(
    Term[name] for name in "WITH WITHOUT PLUS COUNT INVOICE DOCUMENT ORDER FILLER TO FROM YOUR CURRENCY NEUTRAL".split()
)
_SUFFIX = re.compile(
    r" \(?(?:ttc|ht|brutto|netto|(?:in|ex)[ck]l?\.? ?(?:vat|gst|tax|mwst|ust|btw|moms)|iva incl\w*)[.)]*$"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_MAX_WORDS, _MAX_RATES = 10, 12


@dataclass(eq=False)
class Amount:
    role: Role
    figure: Figure
    line: TextLine
    caption: TextLine
    signed: Decimal = Decimal()
    """What the figure is worth. It depends on the writer's decimal mark, so `valued` fills it in."""

    def valued(self, mark: str | None) -> "Amount":
        return replace(self, signed=self.figure.value(mark))

    @property
    def size(self) -> Decimal:
        return abs(self.signed)

    @property
    def may_be_year(self) -> bool:
        """As in `Notes due 2029`."""
        return self.role is Role.DUE and _is_bare(self) and bool(_YEAR.fullmatch(self.figure.digits))


def find_amounts(page: PageLines) -> list[Amount]:
    """Every figure that has the caption of an amount or is written as money, row by row."""
    captioned: dict[tuple[TextLine, Figure], Amount] = {}
    for line in page.lines:
        has_caption = len(line.text) <= 200 and not all(word.terms.isdisjoint(_WITH_A_ROLE) for word in line.words)
        for amount in _captioned_by(page, line) if has_caption else ():
            known = captioned.get((amount.line, amount.figure))
            # A caption beside a figure comes after any heading above it.
            if known is None or known.caption.bottom <= amount.line.middle:
                captioned[amount.line, amount.figure] = amount
    amounts = [
        captioned.get((line, figure)) or Amount(Role.UNKNOWN, figure, line, line)
        for row in page.rows
        for line in row
        for figure in line.figures
        if (line, figure) in captioned or (line.is_priced(figure) and _is_money(line, figure))
    ]
    # Where money has decimals, a bare whole number is something else, as in `Net 14` and `Visa 4242`.
    if sum(bool(each.figure.decimal_mark) for each in amounts) > 1:
        return [each for each in amounts if each.role in SUMS or not _is_bare(each)]
    return amounts


def _is_bare(amount: Amount) -> bool:
    digits = amount.figure.digits
    return digits.isdigit() and digits != "0" and not amount.line.is_priced(amount.figure) and bool(amount.line.words)


def role_of(words: Sequence[Word], colon: bool = False) -> Role | None:
    """What an amount with this caption is."""
    terms = frozenset().union(*(word.terms for word in words))
    if terms.isdisjoint(_WITH_A_ROLE):
        return None
    unknown = sum(word.terms.isdisjoint(_OF_AMOUNTS) for word in words)
    numbered = any(word.means(Term.NUMBER, Term.REGISTER, Term.TAX_ID) and word.end - word.start > 1 for word in words)
    if len(words) > _MAX_WORDS or unknown > 2 or numbered or (Term.COUNT in terms and not _is_sum_of_items(terms)):
        return None
    if not any(word.means(Term.DUE) and not word.means(Term.FILLER) for word in words) and not terms & {
        Term.TOTAL,
        Term.AMOUNT,
    }:
        terms -= {Term.DUE}  # Without its accent, `dû` is also the `du` of `Facture du 3 mai`.
    role = _adjustment(terms) or _sum(terms, len(words))
    if role is None and Term.AMOUNT in terms and not unknown and colon:
        return Role.SOME_TOTAL
    counts = any(word.means(Term.COUNT) and not word.means(Term.AMOUNT) for word in words)
    if role in SUMS and (unknown > (role is not Role.TOTAL) or counts):
        return Role.SOME_TOTAL if Term.TOTAL in terms else None
    return role


def _is_sum_of_items(terms: frozenset[Term]) -> bool:
    return Term.TOTAL in terms and not terms.isdisjoint({Term.AMOUNT, Term.NET, Term.DUE})


def _adjustment(terms: frozenset[Term]) -> Role | None:
    included = Term.WITH in terms and not terms.isdisjoint({Term.TOTAL, Term.AMOUNT})
    if Term.CARRIED in terms:
        return Role.CARRIED
    for term, role in (Term.ROUNDING, Role.ROUNDING), (Term.DISCOUNT, Role.DISCOUNT), (Term.WITHHELD, Role.WITHHELD):
        if term in terms and not included:
            return Role.NET if Term.WITHOUT in terms else role
    if Term.CHARGE in terms and terms.isdisjoint({Term.TAX, Term.WITH, Term.DUE}):
        return Role.CHARGE
    if Term.TENDER in terms:
        return Role.TENDER
    # `VAT paid` is the tax and `Total paid with VAT` the total, but `Deposit with VAT` is a payment.
    of_tax = Term.TAX in terms and (Term.TOTAL in terms or terms.isdisjoint({Term.WITH, Term.WITHOUT}))
    return Role.PAID if Term.PAID in terms and Term.DUE not in terms and not of_tax else None


def _sum(terms: frozenset[Term], words: int) -> Role | None:
    named = not terms.isdisjoint({Term.INVOICE, Term.DOCUMENT, Term.GROSS})
    is_sum = Term.TOTAL in terms or (Term.AMOUNT in terms and named)
    if Term.TAX in terms:
        of_amount = not terms.isdisjoint({Term.TOTAL, Term.AMOUNT, Term.DUE})
        if (
            Term.WITHOUT in terms
            or (Term.PLUS in terms and of_amount)
            or (Term.NET in terms and Term.WITH not in terms)
        ):
            return Role.NET
        return Role.GROSS if Term.WITH in terms and (of_amount or terms & {Term.NET, Term.GROSS}) else Role.TAX
    if Term.GROSS in terms and (is_sum or words == 1 or (words == 2 and Term.INVOICE in terms)):
        return Role.GROSS
    if Term.DUE in terms:
        return Role.DUE
    if Term.NET in terms:
        return Role.NET
    return Role.TOTAL if is_sum else None


def _captioned_by(page: PageLines, line: TextLine) -> Iterator[Amount]:
    """The amounts of a line's captions: the figures after each, in the line and beside it, or else the one below it."""
    run: list[tuple[TextLine, Figure]] = []
    words: list[Word] = []
    start = 0
    for figure in (each for each in line.figures if _is_money(line, each)):
        between = _words_in(line, start, figure.start)
        if run and _says_something(line, between):
            yield from _of_run(line, words, run)
            run = []
        words = words if run else between
        run.append((line, figure))
        start = figure.end
    rest = [] if run and _SUFFIX.match(line.folded, start) else _words_in(line, start, len(line.text))
    if run and _says_something(line, rest):
        yield from _of_run(line, words, run)
        run, words = [], rest if role_of(rest) else words
        if line.figures[-1].decimal_mark and not role_of(rest) and role_of(words) is not Role.TAX:
            return
    elif not run:
        words = rest
    if not (role := role_of(words, colon=True)):
        return
    run += [(cell, figure) for cell in _beside(page, line) for figure in cell.figures if _is_money(cell, figure)]
    run = run or [(cell, cell.figures[0]) for cell in page.right_of(line)[:1] if _opens_with_price(cell)]
    if run:
        yield from _of_run(line, words, run)
    elif not start and role_of(words) and (under := _under(page, line)):
        yield Amount(role, under.figures[-1], under, line)


def _of_run(caption: TextLine, words: list[Word], run: list[tuple[TextLine, Figure]]) -> Iterator[Amount]:
    """Of several figures after a caption the last is meant, but for net, tax and gross, and two currencies."""
    cell, last = run[-1]
    suffix = _words_in(cell, last.end, len(cell.text)) if _SUFFIX.search(cell.folded, last.end) else []
    role = role_of([*words, *suffix], colon=":" in caption.text)
    sizes = {each: abs(each[1].value()) for each in run[-6:] if each[0].is_priced(each[1])}
    if role in (*SUMS, Role.SOME_TOTAL, Role.NET) and len(sizes) > 1:
        for triple in combinations(sorted(sizes, key=sizes.__getitem__), 3):
            if sizes[triple[0]] + sizes[triple[1]] == sizes[triple[2]] and role is not Role.NET:
                for (line, figure), each in zip(triple, (Role.TAX, Role.NET, role), strict=True):
                    yield Amount(each, figure, line, caption)
                return
        if len({codes for line, _ in sizes for _, _, codes in line.currencies}) > 1:
            yield from (Amount(role, figure, line, caption) for line, figure in sizes)
            return
        if role is Role.TOTAL and abs(last.value()) < max(sizes.values()):
            role = Role.SOME_TOTAL  # The foot of a table of tax rates ends with the tax.
    if role:
        yield Amount(role, last, cell, caption)


def _words_in(line: TextLine, start: int, end: int) -> list[Word]:
    """The words in a span, without those of a date (`Due by 3 May`), a count (`3 items`) or an earlier sentence."""
    start = max(
        start,
        *(match.end() for match in re.finditer(r"^|[a-z]{4}[a-km-z][.!] | [-–·•] (?=[a-z]{4})", line.folded[:end])),
    )
    return [
        word
        for word in line.words
        if start <= word.start < end
        and not any(day.start <= word.start < day.end for day in line.dates)
        and not (word.means(Term.COUNT) and re.search(r"\d ?$", line.text[: word.start]))
    ]


def _says_something(line: TextLine, words: list[Word]) -> bool:
    """Whether there are words other than currencies and the short tax codes of till receipts."""
    currencies = {start for start, _, _ in line.currencies}
    return any(word.end - word.start > 2 and word.start not in currencies for word in words)


def _under(page: PageLines, heading: TextLine) -> TextLine | None:
    """The amount in the box that it heads, or the sum at the foot of its column. The first of several is an item."""
    # A heading may be centred in its box, and the amount set to the right.
    box = heading.left, min([each.left for each in page.right_of(heading)] + [heading.right + 4 * heading.height])
    cell = page.below(heading, gap=2) or page.below(heading, gap=1, span=box)
    if (
        cell is None
        or not is_amount_cell(cell)
        or not (cell.is_priced(cell.figures[-1]) or not cell.figures[-1].digits.isdigit())
    ):
        return None
    if any(each.means(Term.NUMBER) for each in cell.words):
        return None
    heads_items = any(word.means(Term.COUNT, Term.DESCRIPTION) for each in page.row(heading) for word in each.words)
    column = [cell, *takewhile(is_amount_cell, page.column(cell, _MAX_RATES, gap=2.5))]
    column = list(
        takewhile(lambda each: each is cell or not any(role_of(other.words) for other in page.row(each)), column)
    )
    values = [each.figures[-1].value() for each in column]
    if len(column) > 1:
        return column[-1] if values[-1] == sum(values[:-1]) else None
    return None if heads_items and sum(map(is_amount_cell, page.row(cell))) > 1 else cell


def _beside(page: PageLines, line: TextLine) -> list[TextLine]:
    """The amounts to its right, up to the next caption. A quantity with its unit is none."""
    cells = []
    for other in page.right_of(line):
        if is_amount_cell(other):
            cells.append(other)
        elif _has_words(other) and not (other.text[0].isdigit() and len(other.text) < 12):
            break
    return cells


def _opens_with_price(cell: TextLine) -> bool:
    """Whether it is an amount and a remark on it, as in `£44.45 (includes £7.41 VAT)`."""
    first = cell.figures[0] if cell.figures else None
    return first is not None and cell.is_priced(first) and not _says_something(cell, _words_in(cell, 0, first.start))


def _has_words(line: TextLine) -> bool:
    suffix = _SUFFIX.search(line.folded) if line.figures else None
    return _says_something(line, [word for word in line.words if not suffix or word.end <= suffix.start()])


def is_amount_cell(line: TextLine) -> bool:
    return bool(line.figures) and not line.dates and not _has_words(line) and _is_money(line, line.figures[-1])


def _is_money(line: TextLine, figure: Figure) -> bool:
    """Whether a figure may be money. A whole number is only beside a currency or at the end of its cell."""
    before, after = line.text[: figure.start], line.text[figure.end :]
    if (re.search(r"\w[-/]$", before[-2:]) and not figure.negative) or re.match(r"[-/]\w", after):
        return False
    if line.is_priced(figure):
        return True
    plain = figure.digits.isdigit() and (len(figure.digits) > 7 or before[-1:].isalpha() or figure.digits[0] == "0")
    return not plain and not after.strip()
