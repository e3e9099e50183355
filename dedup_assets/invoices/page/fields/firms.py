"""The firms and people that a page names, each with the clues that it is the page's own and not the one addressed."""

import re
from collections.abc import Iterable
from itertools import pairwise, takewhile
from math import inf
from typing import NamedTuple

from dedup_assets.invoices.page.blocks import Name, block_from, headings, is_return_address
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.names import CONTACT, SEPARATOR, has_legal_form, is_address, name_in
from dedup_assets.invoices.page.scoring import Candidate, clues_that_hold
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import LEGAL_FORMS, nearly_same, normalise_supplier, supplier_words

HEAD_LINES, FOOT_LINES = 60, 30
_LETTERHEAD_POINTS = 125
"""Below this, an address without a heading is as likely the buyer's, placed for the envelope's window."""
_DOMAIN = re.compile(r"(?:@|www\.|https?://)([\w.-]{3,60})|\b([\w-]{3,40})\.(?:com|net|org|io|co|de|fr|nl)\b")
_PHONE = re.compile(r"\b(?:t|p|ph|tel\w*|phone|fon|fax)\b[.: ]+[+(\d]|\+\d\d")
_NOT_IN_NAMES = [Term[name] for name in "REMARK CLOSING TITLE DESCRIPTION HANDLED NUMBER DATE PAID TOTAL".split()]
_OF_EVERY_MENTION = frozenset(
    "within_block heads_block among_items over_a_name beside_title faint ordinary_words".split()
)
"""One mention without such a clue clears the name."""
_AGAINST = frozenset({"within_block", "heads_block", "among_items", "ordinary_words", "bank", "addressed"})
_LOCATING = frozenset({"address", "contact", "legal_form", "headed_seller", "signed"})
_OF_THE_WRITER = frozenset("logo contact registered imprint in_foot signed payee domain return_address".split())


class Mention(NamedTuple):
    name: Name
    clues: frozenset[str]


def mention(page: PageLines, name: Name, on_first_page: bool) -> Mention:
    """A name, with what its place says."""
    line, legal, large = name.line, has_legal_form(name.text), page.is_large(name.line)
    block = block_from(page, line, spacing=2 if large else 1.2)[1:]
    under = list(takewhile(lambda each: legal or not _names_another_firm(each, name), block))
    above = page.above(line, gap=0.6)
    one_line = is_return_address(page, line)
    addressed = any(is_address(part) for each in under[:4] for part in (each.folded, *SEPARATOR.split(each.folded)))
    at_top = line in page.lines[:4] if line.scanned or line.on_grid else line.top < _LETTERHEAD_POINTS
    in_foot = line in page.lines[len(page.lines) // 2 :][-FOOT_LINES:] and min(page.price_tops, default=inf) < line.top
    on_address = bool(under) and is_address(under[0].folded) and ":" not in under[0].text
    stands_out = large and not (on_address and page.is_large(under[0]))
    own = [line, *under]
    if in_foot and addressed and not page.left_of(line):
        own += [cell for each in own for cell in page.right_of(each)]  # An imprint goes on in further columns.
    contact = any(CONTACT.search(each.folded) for each in own)
    details = [word for each in own if each.has_digits for word in each.words]
    closing = page.above(line, gap=5) if in_foot else None
    attention = not in_foot and any(word.means(Term.CONSIGNEE) for each in under[:2] for word in each.words[:1])
    clues = clues_that_hold(
        return_address=one_line and not in_foot,
        imprint=in_foot
        and (legal or one_line or addressed)
        and (contact or one_line or (legal and addressed) or line.text.startswith("©")),
        in_foot=in_foot and addressed,
        signed=closing and any(word.means(Term.CLOSING) for word in closing.words),
        beside_title=not legal and any(word.means(Term.TITLE) for word in line.words),
        at_top=on_first_page and at_top,
        large=stands_out and not in_foot,
        on_address=on_address,
        logo=stands_out and on_first_page and at_top and not in_foot,
        address=addressed or one_line,
        contact=contact,
        registered=any(word.means(Term.TAX_ID, Term.REGISTER, Term.TAX) for word in details),
        within_block=above and not (legal or in_foot) and _continues(page, line, above),
        heads_block=not legal and _is_heading(page, line),
        over_a_name=addressed and not (legal or on_address) and _name_below(page, line, gap=0.6),
        phone=any(_PHONE.search(each.folded) for each in own),
        among_items=not (legal or contact or large) and _is_among_items(page, line),
        ordinary_words=not legal
        and any(word.means(*_NOT_IN_NAMES) and word.end - word.start > 2 for word in name.words),
        bank=is_bank(name),
        addressed=attention or any(word.means(Term.SALUTATION) for word in name.words[:1]),
        faint=not line.confident() or "\ufffd" in name.text,
    )
    return Mention(name, clues)


def _is_among_items(page: PageLines, line: TextLine) -> bool:
    """Whether rows with several prices stand both above and below it, or level with it."""
    rows = [a for a, b in pairwise(page.price_tops) if b - a < line.height / 2]
    return bool(rows) and rows[0] - line.height < line.top < rows[-1] + line.height


def is_bank(name: Name) -> bool:
    return any(word.means(Term.BANK) for word in name.words)


def _names_another_firm(line: TextLine, name: Name) -> bool:
    other = name_in(line.text)
    return other is not None and has_legal_form(other) and not _is_short_for(name.text, other)


def _continues(page: PageLines, line: TextLine, above: TextLine) -> bool:
    """Whether it is a further line of the block that the line above belongs to."""
    same_type = abs(above.height - line.height) < 0.2 * line.height + 1 or (line.scanned and has_legal_form(above.text))
    closes = above.dates or any(word.kind or word.means(Term.REMARK) for word in above.words)
    return same_type and not (closes or is_return_address(page, above) or _is_heading(page, above))


def _is_heading(page: PageLines, line: TextLine) -> bool:
    """Whether it is like `Seller` in an unknown language: one word over a name, smaller than it or one of a pair."""
    if not (below := _name_below(page, line)):
        return False
    alike = [each for each in page.lines[:HEAD_LINES] if each is not line and abs(each.height - line.height) < 1]
    set_off = abs(below.height - line.height) >= 1
    twins = (each for each in alike if each in page.row(line) or (set_off and any(headings(each))))
    return below.height > 1.15 * line.height or any(_name_below(page, each) for each in twins)


def _name_below(page: PageLines, word: TextLine, gap: float = 1.6) -> TextLine | None:
    below = page.below(word, gap) if " " not in word.text and not word.has_digits else None
    return below if below and name_in(below.text) else None


def firms_of(
    mentions: list[Mention], buyers: list[Name], lines: list[TextLine], file_title: str
) -> list[Candidate[str]]:
    """One candidate for each firm, with the clues of all its mentions. A logo's `Acme` goes by its legal name."""
    legal = [each.name.text for each in mentions if has_legal_form(each.name.text)]
    longer = [each.name.text for each in mentions if each.clues.isdisjoint(_AGAINST)]
    groups: dict[str, list[Mention]] = {}
    for each in mentions:
        text = each.name.text
        if not has_legal_form(text) and "within_block" not in each.clues:
            others = [*legal, *longer] if "logo" in each.clues or _is_initials(text) else legal
            full = (other for other in others if len(other) > len(text) and _is_short_for(text, other))
            text = next(full, text)
        groups.setdefault(normalise_supplier(text), []).append(each)
    domains = [compact(a or b) for line in lines if "." in line.text for a, b in _DOMAIN.findall(line.folded)][:20]
    taken = {normalise_supplier(each.text) for each in buyers}
    firms = []
    for key, group in groups.items():
        spelt = [each for each in group if normalise_supplier(each.name.text) == key] or group
        name = min(spelt, key=lambda each: each.clues.isdisjoint({"headed_seller", "address"})).name
        everywhere = frozenset.intersection(*(each.clues for each in group))
        clues = frozenset().union(*(each.clues for each in group)) - (_OF_EVERY_MENTION - everywhere)
        clues |= clues_that_hold(
            legal_form=has_legal_form(name.text),
            domain=_named_in(name.text, domains),
            repeated=len({each.name.line for each in group}) > 1,
            in_file_title=len(key) > 3 and key in compact(file_title),
            addressed=key in taken,
        )
        clues |= clues_that_hold(
            bare=clues.isdisjoint({*_LOCATING, "logo", "payee"}),
            may_be_no_name=(_is_initials(name.text) or "over_a_name" in clues)
            and clues.isdisjoint({"domain", "payee", "headed_seller"}),
        )
        firms.append(Candidate(name.text, name.line, clues))
    return firms


def with_standing(
    page: PageLines, firms: list[Candidate[str]], *, buyer_known: bool, titled: bool
) -> list[Candidate[str]]:
    """Adds what follows from comparing the firms: whose letterhead it is, and whether only one party is left."""
    firms = [each._replace(clues=each.clues | _as_title(each, titled)) for each in firms]
    parties = _parties(firms)
    if not parties:
        return firms
    level = [each for each in parties if _is_level(parties[0], each)]
    first = max(level, key=lambda each: len(each.clues & {*_OF_THE_WRITER, "address", "phone"} - {"domain"}))
    others = [each for each in parties if not _is_one_party(page, first, each)]
    located = [each for each in parties if not each.clues.isdisjoint(_LOCATING)] or parties
    left = located[0] if all(_is_one_party(page, located[0], each) for each in located) else None
    buyer_known = buyer_known or any("addressed" in each.clues for each in firms)
    # A name and address with no sign of the writer is how a recipient looks, and one of the parties has to be that.
    may_be_buyer = first.clues.isdisjoint(_OF_THE_WRITER) and not buyer_known
    in_window = may_be_buyer and bool(others) and all("imprint" in each.clues for each in others)
    may_be_alone = may_be_buyer and not others and not _opens_page(page, first.line)
    at_head = "at_top" in first.clues and not (may_be_alone or any(_vies(first, each) for each in others))
    sellers = [each.value for each in firms if "headed_seller" in each.clues]
    two_sellers = not all(related(sellers[0], other) for other in sellers)
    return [
        each._replace(
            clues=each.clues
            | clues_that_hold(
                first=each is first and not in_window,
                in_window=each is first and in_window,
                letterhead=each is first and at_head,
                other_party=buyer_known and each is left,
                two_sellers=two_sellers,
            )
        )
        for each in firms
    ]


def _parties(firms: list[Candidate[str]]) -> list[Candidate[str]]:
    """The firms that stand as a party does, the one at the head of the page first."""
    plausible = [each for each in firms if each.clues.isdisjoint({*_AGAINST, "may_be_title"})]
    located = [each for each in plausible if not each.clues.isdisjoint(_LOCATING)]
    # Where both parties have an address, a further name in large type is a brand.
    both = sum("address" in each.clues for each in located) > 1 and not any("large" in each.clues for each in located)
    large = [each for each in plausible if "large" in each.clues and each not in located]
    brands = both and any("registered" in each.clues for each in located)
    parties = (
        located + large * (not brands)
        or [each for each in plausible if "at_top" in each.clues and each.value[0].isupper()]
        or [each for each in plausible if "payee" in each.clues]
    )
    return sorted(parties, key=lambda each: ("logo" not in each.clues, each.line.page, each.line.middle))


def _opens_page(page: PageLines, line: TextLine) -> bool:
    """Whether nothing but stamps stands above it."""
    above = takewhile(lambda each: each.bottom <= line.middle, page.lines)
    return all(any(word.means(Term.NEUTRAL, Term.HANDLED) for word in each.words[:1]) for each in above)


def _as_title(firm: Candidate[str], titled: bool) -> frozenset[str]:
    """A name may be part of the title. Where none is known, a large word may be one in another language."""
    unconfirmed = firm.clues.isdisjoint({"legal_form", "domain", "repeated", "payee", "headed_seller"})
    is_word = not titled and "large" in firm.clues and " " not in firm.value and "on_address" not in firm.clues
    return clues_that_hold(may_be_title=unconfirmed and (is_word or "beside_title" in firm.clues))


def _vies(first: Candidate[str], other: Candidate[str]) -> bool:
    """Whether the other has as good a claim to the letterhead: it stands level, or only it looks like the writer."""
    own, theirs = first.clues & _OF_THE_WRITER, other.clues & _OF_THE_WRITER
    return (_is_level(first, other) and own <= theirs) or (not own and not theirs <= {"registered"})


def _is_level(a: Candidate[str], b: Candidate[str]) -> bool:
    return a.line.page == b.line.page and abs(a.line.top - b.line.top) < 1.5 * a.line.height


def _is_one_party(page: PageLines, firm: Candidate[str], other: Candidate[str]) -> bool:
    is_line_of_block = "legal_form" not in other.clues and other.line in block_from(page, firm.line)
    return related(firm.value, other.value) or is_line_of_block


def stem(name: str) -> list[str]:
    return [word for word in supplier_words(name) if word not in LEGAL_FORMS]


def related(a: str, b: str) -> bool:
    return nearly_same(a, b) or supplier_words(a)[:1] == supplier_words(b)[:1]


def _is_initials(name: str) -> bool:
    return len(normalise_supplier(name)) <= 3


def _is_short_for(short: str, name: str) -> bool:
    """Whether it is a part of the name, or a monogram of it."""
    key, full = normalise_supplier(short), normalise_supplier(name)
    if not _is_initials(short):
        return key in full
    return len(full) > 3 and bool(re.match(".*".join(map(re.escape, key)), full))


def _named_in(name: str, domains: Iterable[str]) -> bool:
    words = stem(name)
    stems = {"".join(words), "".join(words[:2]), *words[:1]}
    return any(each in domain for each in stems if len(each) > 3 for domain in domains)
