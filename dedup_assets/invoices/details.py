"""Keeps an invoice's details in step with its total."""

from msgspec.structs import asdict, replace

from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.invoice import Details, Invoice

_AMOUNTS = ("amount_due_minor", "net_minor", "tax_minor")


def details_under(read: Invoice, total_minor: int | None, currency: str | None) -> Details:
    """A reading's details as they hold under a total. Amounts follow its sign, and are dropped if it is another sum."""
    details = read.details
    same_units = currency == read.currency or decimals_of(currency) == decimals_of(read.currency)
    if same_units and total_minor == read.total_minor:
        return details
    if not (same_units and total_minor and -total_minor == read.total_minor):
        return replace(details, **dict.fromkeys(_AMOUNTS), lines=())
    lines = tuple(replace(line, amount_minor=-line.amount_minor) for line in details.lines)
    amounts = {name: -amount for name in _AMOUNTS if (amount := getattr(details, name))}
    return replace(details, **amounts, lines=lines)


def filled_in(details: Details, more: Details) -> Details:
    """The details, with those that they lack taken from `more`."""
    return replace(more, **{name: value for name, value in asdict(details).items() if value not in (None, ())})
