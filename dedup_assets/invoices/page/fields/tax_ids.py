"""The tax ids of the supplier and the buyer."""

import re
from collections.abc import Iterator

from dedup_assets.invoices.page.captions import Caption, find_caption
from dedup_assets.invoices.page.fields.parties import Parties
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.scoring import Candidate, FieldValue, Weights, choose, clues_that_hold
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.tax_ids import is_vat_number, normalise_tax_id
from dedup_assets.settings import Company

WEIGHTS = Weights(
    confirming={"owner": 9, "captioned": 3, "verifies": 3},
    circumstantial={"said_whose": 4, "in_block": 3, "in_foot": 3, "with_country": 2},
    doubting=("faint", "unplaced"),
)
_TAX_ID = re.compile(
    r"(?<![\w./-])(?:[A-Z]{2,3}[ -]?)?[A-Z]{0,4}-?\d(?:[ ./-]?\d|[A-Z]{1,5}\d){5,15}"
    r"(?:[ .-]?B\d\d|-?[A-Z]{1,2})?(?![\w,])"
)
_FOOT_LINES = 30


def read_tax_ids(
    pages: list[PageLines], parties: Parties, owner: Company | None
) -> tuple[FieldValue[str] | None, FieldValue[str] | None]:
    """The supplier's and the buyer's. An id is that of the party in whose block it stands, or as captioned."""
    owned = {normalise_tax_id(each) for each in owner.tax_ids} if owner else set()
    suppliers: list[Candidate[str]] = []
    buyers: list[Candidate[str]] = []
    for page in dict.fromkeys((pages[0], pages[-1])):
        below_amounts = max((line.top for line in page.lines if line.prices), default=0)
        for line, tax_id, caption in _printed(page):
            captioned = caption and (caption.means(Term.TAX_ID) or caption.means(Term.TAX))
            verifies, is_owners = (
                is_vat_number(tax_id),
                any(each.endswith(tax_id) or tax_id.endswith(each) for each in owned),
            )
            if not (captioned or verifies or is_owners):
                continue
            theirs = caption and caption.means(Term.YOUR, Term.BUYER)
            ours = caption and (
                caption.means(Term.SELLER) or re.search(r"\b(?:our|unsere|notre|ons)\b", caption.line.folded)
            )
            of_buyer = is_owners or theirs or (line in parties.buyer_lines and not ours)
            in_block = line in (parties.buyer_lines if of_buyer else parties.supplier_lines)
            in_foot = not of_buyer and not in_block and line.top > below_amounts and line in page.lines[-_FOOT_LINES:]
            clues = clues_that_hold(
                owner=is_owners,
                captioned=captioned,
                verifies=verifies,
                said_whose=theirs or ours,
                in_block=in_block,
                in_foot=in_foot,
                with_country=tax_id[:2].isalpha(),
                faint=not (line.confident(0.95) or verifies),
                unplaced=not (is_owners or theirs or ours or in_block or in_foot),
            )
            (buyers if of_buyer else suppliers).append(Candidate(tax_id, line, clues))
    taken = {each.value for each in buyers}
    return choose((each for each in suppliers if each.value not in taken), WEIGHTS), choose(buyers, WEIGHTS)


def _printed(page: PageLines) -> Iterator[tuple[TextLine, str, Caption | None]]:
    for line in page.lines:
        if not re.search(r"\d(?:\W?\w){6}", line.text) or line.prices:
            continue
        # A caption in capitals, as in `NIP 526…`, is no country's prefix.
        captions = [
            word
            for word in line.words
            if word.means(Term.TAX, Term.TAX_ID, Term.NUMBER) and line.text[word.end : word.end + 1] == " "
        ]
        text = list(line.text)
        for word in captions:
            text[word.start : word.end] = " " * (word.end - word.start)
        for match in _TAX_ID.finditer("".join(text)):
            if not any(day.start == match.start() for day in line.dates):
                caption = find_caption(page, line, *match.span(), Term.TAX, Term.TAX_ID, Term.NUMBER)
                yield line, normalise_tax_id(match[0]), caption
