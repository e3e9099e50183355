"""Reviews of one invoice that is no duplicate: it names a new bank account, or is addressed to another company."""

from dedup_assets.invoices import Invoice
from dedup_assets.invoices.matching.addressee import is_addressed_elsewhere
from dedup_assets.stages.unique_documents.working_set import LiveDocument, WorkingSet
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.payables.bank_accounts import NEW_BANK_ACCOUNT
from dedup_assets.store.publishing import outbox


def check_bank_accounts(
    state: WorkingSet, document: LiveDocument, invoice: Invoice, before: StoredDocument | None
) -> None:
    if state.rules.matcher.traits(document.owner, invoice).is_credit:
        return
    baseline, paid = "baseline" in document.flags, _has_gone_out(before)
    if accounts := state.accounts.enter(document.id, document.owner, invoice, baseline=baseline, paid=paid):
        detail = (
            f"It names the bank account {' and '.join(accounts)}, which this supplier is not known to have. "
            "Ask the supplier, by a number or address that you had before, and then release it."
        )
        state.open_review(NEW_BANK_ACCOUNT, detail, document)


def check_addressee(state: WorkingSet, document: LiveDocument, invoice: Invoice, before: StoredDocument | None) -> None:
    """Declaring a group does not call back the invoices that have gone out before."""
    group = state.rules.group_of(document.owner)
    is_new = "baseline" not in document.flags and not _has_gone_out(before)
    if group and is_new and is_addressed_elsewhere(invoice, group):
        buyer = f" Its buyer is {invoice.details.buyer}." if invoice.details.buyer else ""
        state.open_review("unknown_buyer", f"It is addressed to none of the group's companies.{buyer}", document)


def _has_gone_out(before: StoredDocument | None) -> bool:
    published = outbox.parse(before.published) if before and before.published else None
    return published is not None and published.payable and not published.held
