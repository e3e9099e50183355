"""When the document through which an invoice is paid ends, one of its copies may take its place."""

from typing import Any

from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import EXPORTED_PAYABLES, INVOICE_COPY
from dedup_assets.stages.unique_documents import invoice_copies
from dedup_assets.stages.unique_documents.holdings import MOST_RELATED, Holding
from dedup_assets.stages.unique_documents.rules import Rules
from dedup_assets.store import claims, documents


def promote_copies(home: Home, rules: Rules) -> list[int]:
    """Returns the copies that have become payable. They are marked to be judged again.

    A copy takes over if it is the successor, since consumers are then told what it replaces, or if payables never had
    the invoice. In any other case it stays held: the invoice has gone out once, and may have been paid.
    """
    with home.ledger.read() as connection:
        if not invoice_copies.just_ended(connection):
            return []
    consumers = [EXPORTED_PAYABLES, *(each.name for each in home.settings.consumers if each.view == "payables")]
    with home.ledger.write() as connection:
        ended = invoice_copies.just_ended(connection)
        sent = invoice_copies.told_of(connection, [row.id for row in ended], consumers)
        heirs: dict[int, Any] = {}
        for row in ended:
            copies = _copies_of(connection, row, rules)
            if row.successor:
                heirs |= {copy.id: copy for copy in copies if copy.id == row.successor}
            elif row.id not in sent and "baseline" not in row.flags.split():
                heirs |= {copy.id: copy for copy in copies[:1]}
        invoice_copies.make_payable(connection, heirs.values())
    return list(heirs)


def _copies_of(connection: Connection, row: Any, rules: Rules) -> list[Any]:
    """The earliest first. Only live documents are filed under leads."""
    ended = Holding.stored(row)
    probes = {probe for reading in ended.readings for probe in rules.probes(row.owner, reading)}
    filed = claims.filed_under(connection, probes, MOST_RELATED)
    return [
        other
        for _, other in sorted(documents.rows(connection, set().union(*filed.values())).items())
        if INVOICE_COPY in other.flags.split() and ended.keys(rules) & Holding.stored(other).keys(rules)
    ]
