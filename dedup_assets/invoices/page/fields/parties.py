"""Who issued the invoice, and to whom. Most invoices head only the buyer's block, and many head neither."""

import re
from typing import NamedTuple

from dedup_assets.invoices.page.blocks import (
    Name,
    Party,
    block_from,
    free_names,
    headed_blocks,
)
from dedup_assets.invoices.page.fields.firms import (
    FOOT_LINES,
    HEAD_LINES,
    Mention,
    firms_of,
    is_bank,
    mention,
    related,
    stem,
    with_standing,
)
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.names import has_legal_form
from dedup_assets.invoices.page.scoring import Candidate, FieldValue, Weights, choose, clues_that_hold
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import normalise_supplier
from dedup_assets.settings import Company

WEIGHTS = Weights(
    confirming={
        "headed_seller": 12,
        "payee": 4,
        "domain": 2,
        "return_address": 3,
        "letterhead": 1.5,
        "imprint": 3,
        "other_party": 3,
    },
    circumstantial={
        "legal_form": 2,
        "first": 2.5,
        "in_window": -1,
        "in_foot": 0.5,
        "signed": 2.5,
        "at_top": 1,
        "large": 1.5,
        "address": 1.5,
        "contact": 1,
        "registered": 1,
        "bare": -1,
        "repeated": 1,
        "in_file_title": 1,
        "within_block": -3,
        "heads_block": -4,
        "among_items": -3,
        "may_be_title": -2,
        "ordinary_words": -4,
        "bank": -5,
        "addressed": -6,
        # These count through the clues that follow from them.
        **dict.fromkeys(("logo", "beside_title", "on_address", "over_a_name", "phone"), 0),
    },
    doubting=("faint", "may_be_no_name", "two_sellers"),
)
_BUYER_WEIGHTS = Weights(
    {"owner": 9, "headed_buyer": 6, "other_party": 5}, {"legal_form": 1, "addressed": 1}, ("faint",)
)

_HEADED = {Party.SELLER: "headed_seller", Party.PAYEE: "payee"}


class Parties(NamedTuple):
    supplier: FieldValue[str] | None
    buyer: FieldValue[str] | None
    supplier_lines: list[TextLine]
    buyer_lines: set[TextLine]
    """The buyer's block, and those of the places that it has things sent to."""


def read_parties(
    pages: list[PageLines], owner: Company | None = None, file_title: str = "", titled: bool = True
) -> Parties:
    """The parties on the first of the pages. The foot of the last may confirm the supplier."""
    page, last = pages[0], pages[-1]
    blocks = headed_blocks(page)
    blocks += [each for each in headed_blocks(last) if each.party in _HEADED] if last is not page else []
    sellers = {line for block in blocks if block.party is Party.SELLER for line in block.lines}
    addressed = [block for block in blocks if block.party not in _HEADED]
    buyer_lines = {line for block in addressed for line in block.lines} - sellers
    found = _free_mentions(page, page.lines[:HEAD_LINES] + page.lines[-FOOT_LINES:], buyer_lines, True)
    found += _free_mentions(last, last.lines[-FOOT_LINES:], buyer_lines, False) if last is not page else []
    owned = [name for name, _ in found if _is_owner(name.text, owner) or _has_owners_address(page, name, owner)]
    owned += [block.name for block in blocks if block.name and _is_owner(block.name.text, owner)]
    buyer_lines |= {line for name in owned if name.line not in sellers for line in block_from(page, name.line)}
    buyers = [block.name for block in addressed if block.name and block.party is Party.BUYER]
    # Goods go to the buyer's own address as a rule. `Attn:` also stands within a supplier's block, before no address.
    recipients = [block.name for block in addressed if block.name and block.name.start == 0]
    mentions = [
        Mention(name, clues_that_hold(**{_HEADED[party]: True}, faint=not name.line.confident(), bank=is_bank(name)))
        for party, name, _ in blocks
        if name and party in _HEADED
    ]
    mentions += [each for each in found if each.name.line not in buyer_lines]
    own_lines = [line for each in {page, last} for line in each.lines if line not in buyer_lines]
    firms = firms_of(mentions, [*buyers, *recipients, *owned], own_lines, file_title)
    firms = with_standing(page, firms, buyer_known=bool(buyers or recipients or owned), titled=titled)
    supplier = _choose_supplier(page, [each for each in firms if not _is_owner(each.value, owner)])
    supplier_lines = (
        block_from(page, supplier.line, spacing=2) if supplier and supplier.line.page == page.number else []
    )
    others = [each for each in firms if supplier and supplier.sure and not related(each.value, supplier.value)]
    buyer = _choose_buyer(
        buyers,
        [each for each in owned if _is_owner(each.text, owner)],
        [each for each in others if each.line not in supplier_lines],
    )
    if buyer and not buyers:
        buyer_lines |= set(block_from(page, buyer.line))
    return Parties(supplier, buyer, [line for line in supplier_lines if line not in buyer_lines], buyer_lines)


def _free_mentions(page: PageLines, lines: list[TextLine], taken: set[TextLine], is_first: bool) -> list[Mention]:
    free = [line for line in dict.fromkeys(lines) if line not in taken and line.confident(0.8)]
    return [mention(page, name, is_first) for name in free_names(page, free)]


def _choose_supplier(page: PageLines, firms: list[Candidate[str]]) -> FieldValue[str] | None:
    """The best firm. The further lines of its own block, and other forms of its name, are no rivals."""
    best = choose(firms, WEIGHTS)
    if best is None:
        return None
    block = block_from(page, best.line)
    own = {each.value for each in firms if each.line in block or related(each.value, best.value)}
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


def _is_owner(name: str, owner: Company | None) -> bool:
    """Whether it is one of the owner's names, with or without its legal form. With another, it is a sister firm's."""
    return any(
        normalise_supplier(name) == normalise_supplier(own)
        or (stem(name) == stem(own) and not (has_legal_form(name) and has_legal_form(own)))
        for own in (owner.names if owner else ())
    )


def _has_owners_address(page: PageLines, name: Name, owner: Company | None) -> bool:
    """Whether the owner's address or tax id stands under the name."""
    if owner is None or name.line.page != page.number:
        return False
    block = compact("".join(line.text for line in block_from(page, name.line)))
    marks = [compact(re.split(r"[,\n]", address)[0]) for address in owner.addresses] + list(map(compact, owner.tax_ids))
    return any(len(mark) > 5 and mark in block for mark in marks)
