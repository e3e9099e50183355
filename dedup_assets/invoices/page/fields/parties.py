"""Who issued the invoice, and to whom. Most invoices head only the buyer's block, and many head neither."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dedup_assets.invoices.page.blocks import (
    HeadedBlock,
    Name,
    Party,
    block_from,
    free_names,
    headed_blocks,
    is_return_address,
)
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.names import CONTACT, SEPARATOR, has_legal_form, is_address
from dedup_assets.invoices.page.scoring import Candidate, FieldValue, Weights, choose, clues_that_hold
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import LEGAL_FORMS, nearly_same, normalise_supplier, supplier_words
from dedup_assets.settings import Company

WEIGHTS = Weights(
    confirming={
        "headed_seller": 12,
        "payee": 4,
        "domain": 2,
        "return_address": 3,
        "letterhead": 3,
        "imprint": 3,
        "other_party": 3,
    },
    circumstantial={
        "legal_form": 2,
        "first": 1,
        "at_top": 1,
        "large": 1.5,
        "address": 1.5,
        "contact": 1,
        "registered": 1,
        "bare": -1,
        "repeated": 1,
        "in_file_title": 1,
        "within_block": -3,
        "ordinary_words": -4,
        "bank": -5,
        "addressed": -6,
    },
    doubting=("faint",),
)
_BUYER_WEIGHTS = Weights(
    {"owner": 9, "headed_buyer": 6, "other_party": 5}, {"legal_form": 1, "addressed": 1}, ("faint",)
)

_DOMAIN = re.compile(r"(?:@|www\.|https?://)([\w.-]{3,60})|\b([\w-]{3,40})\.(?:com|net|org|io|co|de|fr|nl)\b")
_LETTERHEAD_POINTS = 125
"""Below this, an address without a heading is as likely the buyer's, placed for the envelope's window."""
_HEAD_LINES, _FOOT_LINES = 60, 30
_NOT_IN_NAMES = Term.REMARK, Term.TITLE, Term.DESCRIPTION, Term.HANDLED, Term.NUMBER, Term.DATE, Term.PAID, Term.TOTAL


class Parties(NamedTuple):
    supplier: FieldValue[str] | None
    buyer: FieldValue[str] | None
    supplier_lines: list[TextLine]
    buyer_lines: set[TextLine]
    """The buyer's block, and those of the places that it has things sent to."""


def read_parties(pages: list[PageLines], owner: Company | None = None, file_title: str = "") -> Parties:
    """The parties on the first of the pages. The foot of the last may confirm the supplier."""
    page, last = pages[0], pages[-1]
    blocks = headed_blocks(page) + [
        each for each in (headed_blocks(last) if last is not page else ()) if each.party is Party.PAYEE
    ]
    sellers = {line for block in blocks if block.party is Party.SELLER for line in block.lines}
    buyer_lines = {
        line for block in blocks if block.party in (Party.BUYER, Party.CONSIGNEE) for line in block.lines
    } - sellers
    found: list[tuple[Name, frozenset[str]]] = []
    for each, lines in (
        (page, page.lines[:_HEAD_LINES] + page.lines[-_FOOT_LINES:]),
        (last, last.lines[-_FOOT_LINES:] * (last is not page)),
    ):
        free = [line for line in dict.fromkeys(lines) if line not in buyer_lines and line.confident(0.8)]
        found += [(name, _clues(each, name, each is page)) for name in free_names(each, free)]
    owned = [name for name, _ in found if _is_owner(name.text, owner) or _has_owners_address(page, name, owner)]
    owned += [block.name for block in blocks if block.name and _is_owner(block.name.text, owner)]
    buyer_lines |= {line for name in owned if name.line not in sellers for line in block_from(page, name.line)}
    buyers = [block.name for block in blocks if block.name and block.party is Party.BUYER]
    found = [(name, clues) for name, clues in found if name.line not in buyer_lines]
    own_lines = [line for each in {page, last} for line in each.lines if line not in buyer_lines]
    firms = _firms(_with_standing(page, found, bool(buyers or owned)), blocks, [*buyers, *owned], own_lines, file_title)
    supplier = _choose_supplier(page, [each for each in firms if not _is_owner(each.value, owner)])
    supplier_lines = (
        block_from(page, supplier.line, spacing=2) if supplier and supplier.line.page == page.number else []
    )
    others = [each for each in firms if supplier and supplier.sure and not _related(each.value, supplier.value)]
    buyer = _choose_buyer(
        buyers,
        [each for each in owned if _is_owner(each.text, owner)],
        [each for each in others if each.line not in supplier_lines],
    )
    if buyer and not buyers:
        buyer_lines |= set(block_from(page, buyer.line))
    return Parties(supplier, buyer, [line for line in supplier_lines if line not in buyer_lines], buyer_lines)


def _clues(page: PageLines, name: Name, on_first_page: bool) -> frozenset[str]:
    """What the place of one mention says."""
    line, legal = name.line, has_legal_form(name.text)
    under = block_from(page, line, spacing=2 if page.is_large(line) else 1.2)[1:]
    above = page.above(line, gap=0.6)
    one_line = is_return_address(page, line)
    addressed = any(is_address(part) for each in under[:4] for part in (each.folded, *SEPARATOR.split(each.folded)))
    contact = any(CONTACT.search(each.folded) for each in (line, *under))
    on_paper = not (line.scanned or line.on_grid)
    in_foot = line in page.lines[len(page.lines) // 2 :][-_FOOT_LINES:] and any(
        each.prices for each in page.lines if each.top < line.top
    )
    greeted = any(word.means(Term.SALUTATION) for word in name.words[:1])
    follows = above and abs(above.height - line.height) < 0.2 * line.height + 1 and not is_return_address(page, above)
    return clues_that_hold(
        return_address=one_line and not in_foot,
        imprint=in_foot
        and (legal or one_line or addressed)
        and (contact or one_line or (legal and addressed) or line.text.startswith("©")),
        at_top=on_first_page and (line.top < _LETTERHEAD_POINTS if on_paper else line in page.lines[:4]),
        large=page.is_large(line) and not in_foot,
        address=addressed or one_line,
        contact=contact,
        registered=any(
            word.means(Term.TAX_ID, Term.REGISTER, Term.TAX)
            for each in (line, *under)
            if each.has_digits
            for word in each.words
        ),
        within_block=follows
        and not legal
        and not in_foot
        and not any(word.kind or word.means(Term.REMARK) for word in above.words)
        and not above.dates,
        ordinary_words=not legal
        and any(word.means(*_NOT_IN_NAMES) and word.end - word.start > 2 for word in name.words),
        bank=any(word.means(Term.BANK) for word in name.words),
        addressed=greeted,
        faint=not line.confident() or "\ufffd" in name.text,
    )


def _with_standing(
    page: PageLines, found: list[tuple[Name, frozenset[str]]], buyer_known: bool
) -> list[tuple[Name, frozenset[str]]]:
    """Adds what follows from comparing the mentions: which comes first, and whether only one party is left."""
    against = {"within_block", "ordinary_words", "bank", "addressed"}
    plausible = [
        (name, clues)
        for name, clues in found
        if not clues & against and (clues & {"address", "contact", "large"} or has_legal_form(name.text))
    ]
    located = [name for name, clues in plausible if clues & {"address", "contact"} or has_legal_form(name.text)]
    first = plausible[0][0] if plausible else None
    buyer_known = buyer_known or any("addressed" in clues for _, clues in found)
    alone = buyer_known and all(
        _related(each.text, located[0].text) or each.line in block_from(page, located[0].line) for each in located
    )
    return [
        (
            name,
            clues
            | clues_that_hold(
                first=name is first,
                letterhead=name is first and "at_top" in clues,
                other_party=alone and name in (located[:1] or [first]),
            ),
        )
        for name, clues in found
    ]


def _firms(
    found: list[tuple[Name, frozenset[str]]],
    blocks: list[HeadedBlock],
    buyers: list[Name],
    lines: list[TextLine],
    file_title: str,
) -> list[Candidate[str]]:
    """One candidate for each name, with the clues of all its mentions."""
    headed = {Party.SELLER: "headed_seller", Party.PAYEE: "payee"}
    mentions = [
        (block.name, clues_that_hold(**{headed[block.party]: True}, faint=not block.name.line.confident()))
        for block in blocks
        if block.name and block.party in headed
    ]
    mentions += found
    # A logo's `Acme` is the foot's `Acme Tools Ltd`: a firm goes by its legal name.
    legal = [key for name, _ in mentions if has_legal_form(name.text) and (key := normalise_supplier(name.text))]
    groups: dict[str, list[tuple[Name, frozenset[str]]]] = {}
    for name, clues in mentions:
        key = normalise_supplier(name.text)
        if not has_legal_form(name.text) and len(key) > 2 and "within_block" not in clues:
            key = next((each for each in legal if key in each), key)
        groups.setdefault(key, []).append((name, clues))
    domains = [compact(a or b) for line in lines if "." in line.text for a, b in _DOMAIN.findall(line.folded)][:20]
    taken = {normalise_supplier(each.text) for each in buyers}
    firms = []
    for key, group in groups.items():
        name = next(name for name, _ in group if normalise_supplier(name.text) == key)
        everywhere = frozenset.intersection(*(clues for _, clues in group))
        clues = frozenset().union(*(clues for _, clues in group)) - (
            {"within_block", "faint", "ordinary_words"} - everywhere
        )
        clues |= clues_that_hold(
            legal_form=has_legal_form(name.text),
            domain=_named_in(name.text, domains),
            repeated=len({each.line for each, _ in group}) > 1,
            in_file_title=len(key) > 3 and key in compact(file_title),
            addressed=key in taken,
            bare=not has_legal_form(name.text) and not clues & {"address", "contact", "payee"},
        )
        firms.append(Candidate(name.text, name.line, clues))
    return firms


def _choose_supplier(page: PageLines, firms: list[Candidate[str]]) -> FieldValue[str] | None:
    """The best firm. The further lines of its own block, and other forms of its name, are no rivals."""
    best = choose(firms, WEIGHTS)
    if best is None:
        return None
    block = block_from(page, best.line)
    own = {each.value for each in firms if each.line in block or _related(each.value, best.value)}
    return choose(firms, WEIGHTS, key=lambda name: name in own)


def _choose_buyer(headed: list[Name], owned: list[Name], others: list[Candidate[str]]) -> FieldValue[str] | None:
    located = [
        each for each in others if "address" in each.clues and not each.clues & {"bank", "imprint", "ordinary_words"}
    ]
    candidates = [
        Candidate(name.text, name.line, clues_that_hold(**{clue: True}, faint=not name.line.confident()))
        for names, clue in ((owned, "owner"), (headed, "headed_buyer"))
        for name in names
    ]
    if not candidates:
        kept = {"legal_form", "addressed", "faint"}
        candidates = [
            each._replace(clues=each.clues & kept | {"other_party"})
            for each in located
            if "within_block" not in each.clues
        ]
    return choose(candidates, _BUYER_WEIGHTS, key=normalise_supplier)


def _stem(name: str) -> list[str]:
    return [word for word in supplier_words(name) if word not in LEGAL_FORMS]


def _is_owner(name: str, owner: Company | None) -> bool:
    """Whether it is one of the owner's names, with or without its legal form. With another, it is a sister firm's."""
    return any(
        normalise_supplier(name) == normalise_supplier(own)
        or (_stem(name) == _stem(own) and not (has_legal_form(name) and has_legal_form(own)))
        for own in (owner.names if owner else ())
    )


def _has_owners_address(page: PageLines, name: Name, owner: Company | None) -> bool:
    """Whether the owner's address or tax id stands under the name."""
    if owner is None or name.line.page != page.number:
        return False
    block = compact("".join(line.text for line in block_from(page, name.line)))
    marks = [compact(re.split(r"[,\n]", address)[0]) for address in owner.addresses] + list(map(compact, owner.tax_ids))
    return any(len(mark) > 5 and mark in block for mark in marks)


def _related(a: str, b: str) -> bool:
    return nearly_same(a, b) or supplier_words(a)[:1] == supplier_words(b)[:1]


def _named_in(name: str, domains: Iterable[str]) -> bool:
    words = _stem(name)
    stems = {"".join(words), "".join(words[:2]), *words[:1]}
    return any(stem in domain for stem in stems if len(stem) > 3 for domain in domains)
