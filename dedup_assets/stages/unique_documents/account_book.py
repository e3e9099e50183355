"""Finds the invoices that name a bank account which their supplier is not known to have."""

from collections.abc import Collection

from sqlalchemy import Connection

from dedup_assets.invoices import Invoice
from dedup_assets.invoices.matching.accounts import Account, supplier_identities
from dedup_assets.invoices.matching.traits import accounts_of
from dedup_assets.stages.unique_documents.rules import MatchRules, salted
from dedup_assets.store.payables import bank_accounts
from dedup_assets.store.payables.bank_accounts import AccountUse, StoredAccount

_MOST_ACCOUNTS = 20


class AccountBook:
    """The accounts of the suppliers in one batch. It sees the batch's own at once, and `save` writes those.

    An account is usual if the vendor master approves it or, where that lists none, if the supplier's first invoice
    named it. Any other is a change, and is known only while a person's confirmation of it stands.
    """

    def __init__(self, connection: Connection, rules: MatchRules, rejudged: Collection[int]) -> None:
        self._connection, self._rules, self._rejudged = connection, rules, rejudged
        self._uses: dict[bytes, set[AccountUse]] = {}
        self._added: list[StoredAccount] = []
        self._earlier: dict[int, list[StoredAccount]] = {}
        for row in bank_accounts.of_documents(connection, rejudged):
            self._earlier.setdefault(row.document, []).append(row)

    def enter(self, document: int, owner: str, invoice: Invoice, *, baseline: bool, paid: bool) -> list[str]:
        """Records an invoice's accounts, and returns those that a person has yet to confirm.

        `paid` says that the document has gone out already. If its accounts were not recorded then, they are usual.
        """
        if not (named := accounts_of(invoice)[:_MOST_ACCOUNTS]):
            return []
        matcher = self._rules.matcher
        suppliers = salted(owner, map(str.encode, supplier_identities(matcher.traits(owner, invoice))))
        uses = sorted(set().union(*map(self._uses_of, suppliers)))
        entry = matcher.master.find(owner, invoice)
        approved = [Account.parse(each) for each in (entry.accounts if entry else ())]
        # A superseded invoice may have been forged. It vouches only for those that came while it stood.
        vouching = [use for use in uses if not use.superseded or document in self._rejudged]
        usual = approved or [_account(use) for use in vouching if not use.changed]
        # Judging a document again does not make it the supplier's first, nor its account a change.
        earlier = [row for row in self._earlier.get(document, ()) if row.supplier in suppliers]
        trusted = baseline or (paid and document not in self._earlier) or not (approved or uses or earlier)
        usual = usual + [_account(row) for row in earlier if not row.changed]
        unconfirmed = []
        for account in (Account.parse(each, scanned=invoice.evidence.ocr) for each in named):
            changed = not trusted and not any(map(account.is_same, usual))
            alike = [use for use in uses if use.changed == changed and account.is_same(_account(use))]
            if changed and not any(use.confirmed for use in alike):
                unconfirmed.append(account.number)
            # One spelling for each account, so that slips cannot add up to another.
            self._record(document, suppliers, _account(alike[0]) if alike else account, changed)
        return unconfirmed

    def save(self) -> None:
        bank_accounts.erase(self._connection, self._rejudged)
        bank_accounts.add(self._connection, self._added)

    def _uses_of(self, supplier: bytes) -> set[AccountUse]:
        if supplier not in self._uses:
            self._uses[supplier] = bank_accounts.uses(self._connection, supplier)
        return self._uses[supplier]

    def _record(self, document: int, suppliers: set[bytes], account: Account, changed: bool) -> None:
        for supplier in suppliers:
            self._uses_of(supplier).add(AccountUse(*account, changed, superseded=False, confirmed=False))
            self._added.append(StoredAccount(supplier, account.number, document, account.scanned, changed))


def _account(row: AccountUse | StoredAccount) -> Account:
    return Account(row.account, row.scanned)
