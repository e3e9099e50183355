"""Sends pairs whose answer is known through the configured stages, in a scratch home.

A stage that finds nothing looks like a stage with nothing to find. This tells the two apart.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dedup_assets.actions import replay_rows
from dedup_assets.checks.finding import Finding
from dedup_assets.home import Home
from dedup_assets.ids import digest
from dedup_assets.records import SAME_BYTES, SAME_INVOICE, Item, Scope
from dedup_assets.settings import FeedSettings, InvoiceSettings, Limits, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries.recording import Intent, Recorder
from dedup_assets.stages.versions import versions
from dedup_assets.store.views import JoinedDelivery
from dedup_assets.workers import Workers

GROUPED, APART, UNRELATED = "grouped", "apart", "unrelated"

_SURELY_GROUPED = 0.9
"""The near pair is 0.97 alike, so a threshold up to this one has to group it."""

_LINES = [
    f"The office of station {number} confirms that gauge {number * 7} read {number * 31} units in week {number + 9}."
    for number in range(1, 25)
]
_REPORT = "\n".join([*_LINES, "The balance stands at 1250 units."])
_LETTER = "Dear colleagues, the canteen stays closed on Monday while its kitchen is painted, so please bring lunch."
_INVOICE = (
    "Example Supplies Ltd\n\nInvoice\n\nInvoice number: KP-20417\n\nInvoice date: 14 March 2024\n\n"
    "Paper, ten reams\n\nTotal: EUR 119.00\n"
)


class Pair(NamedTuple):
    name: str
    expected: str
    """A proof, or GROUPED, APART or UNRELATED."""
    first: bytes
    second: bytes
    one_owner: bool = True


class _Here(Workers):
    """The samples are our own, and too small to be worth a process."""

    def map_chunks(self, function: Callable[[Any], Any], stream: Iterable[list[Any]]) -> Iterator[Any]:
        return ((task, function(task)) for chunk in stream for task in chunk)

    def processes(self) -> int:
        return 1


def known_pairs(home: Home, scope: Scope) -> Finding:
    """Pairs that must collapse do, pairs that must group do, and pairs that must stay apart do."""
    settings = home.settings
    passed = home.cache / f"known-pairs-{digest(*versions(settings).values())[:16]}"
    pairs = _pairs(settings)
    # Runs need not prove the same versions and settings again. `check`, which has no days, always does.
    if scope == Scope() or not passed.exists():
        if faults := _faults(settings, list(pairs)):
            passed.unlink(missing_ok=True)
            return Finding("; ".join(f"{name}: {fault}" for name, fault in faults.items()), list(faults))
        with suppress(OSError):
            home.cache.mkdir(exist_ok=True)
            passed.touch()
    return Finding("every known pair comes out as it should")


def _pairs(settings: Settings) -> Iterator[Pair]:
    proofs, grouping = settings.proofs, settings.grouping
    same_text = "same_text" if proofs.is_on("same_text") else APART
    groups = grouping.enabled and grouping.thresholds.get("text", grouping.threshold) <= _SURELY_GROUPED
    report, invoice = _REPORT.encode(), _INVOICE.encode()
    page = "<!doctype html><html><body><p>" + _REPORT.replace("fi", "&#xfb01;").replace(" units", "&nbsp;units")
    yield Pair("a copy", SAME_BYTES, report, report)
    yield Pair("text as a web page", same_text, report, page.encode())
    yield Pair("text as a PDF", same_text, report, _pdf(_REPORT))
    yield Pair("another figure", GROUPED if groups else APART, report, report.replace(b"1250", b"1750"))
    yield Pair("a minus sign", APART, report, report.replace(b"1250", b"-1250"))
    yield Pair("another subject", UNRELATED, report, _LETTER.encode())
    yield Pair("another owner", UNRELATED, report, report, one_owner=False)
    same_invoice = SAME_INVOICE if proofs.is_on(SAME_INVOICE) else APART
    yield Pair("an invoice stamped COPY", same_invoice, invoice, invoice + b"\nCOPY\n")
    yield Pair("an invoice with another total", APART, invoice, invoice.replace(b"119.00", b"191.00"))


def _pdf(text: str) -> bytes:
    import pymupdf

    with pymupdf.open() as document:
        document.new_page().insert_text((40, 60), text, fontsize=10)
        return document.tobytes()


def _faults(settings: Settings, pairs: list[Pair]) -> dict[str, str]:
    items = [
        Item(source_id=f"{pair.name} {side}", location=side, owner=owner, data=data, encoding="utf-8")
        for pair in pairs
        for side, data, owner in (
            ("a", pair.first, pair.name),
            ("b", pair.second, pair.name if pair.one_owner else "other"),
        )
    ]
    # An extractor of one's own may cost money, and low limits say nothing about the proofs.
    neutral = {"limits": Limits(), "invoices": InvoiceSettings(), "feeds": ()}
    with Home.scratch(settings.model_copy(update=neutral)) as scratch:
        scratch.workers = _Here(settings, scratch.storage)
        Recorder(scratch, FeedSettings(name="pairs", location="/"), Intent(), time.time()).record(items)
        pipeline.process(scratch, end="near_duplicate_groups")
        with scratch.ledger.read() as connection:
            found = {each.source_id: each for each in replay_rows.deliveries_of_day(connection).values()}
    answers = {pair: _answer(found[f"{pair.name} a"], found[f"{pair.name} b"]) for pair in pairs}
    return {
        pair.name: f"expected {pair.expected}, found {answer}"
        for pair, answer in answers.items()
        if answer != pair.expected and not (pair.expected == APART and answer in (GROUPED, UNRELATED))
    }


def _answer(first: JoinedDelivery, second: JoinedDelivery) -> str:
    if first.document is None or second.document is None:
        return "no document"
    if first.document == second.document:
        return second.reason or first.reason or "one document"
    return GROUPED if first.principal_id and first.principal_id == second.principal_id else UNRELATED
