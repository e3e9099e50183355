"""What the UI shows for each day of each asset."""

from typing import Any

import dagster as dg

from dedup_assets.defs.session import Session
from dedup_assets.proofs import REASONS
from dedup_assets.records import Report
from dedup_assets.reports.queries import daily
from dedup_assets.settings import Settings

_BAR = 30
_PAGES = {"unique_documents": "reviews", "near_duplicate_groups": "groups"}


def describe(session: Session, asset: str, report: Report) -> dict[str, dict[str, Any]]:
    """By day, as the ledger has it now. What this run has done, for all of its days, goes with the last."""
    settings = session.home.settings
    with session.home.ledger.read() as connection:
        figures = daily.figures(connection, asset, session.scope, REASONS)
        samples = daily.samples(connection, asset, list(figures))
        bins = daily.similarity_bins(connection, session.scope) if asset == "near_duplicate_groups" else {}
    described: dict[str, dict[str, Any]] = {}
    for day, counts in figures.items():
        metadata = described[day] = {**counts, "day_page": review_link(settings, f"days/{day}")}
        if asset in _PAGES:
            metadata[f"{_PAGES[asset]}_page"] = review_link(settings, _PAGES[asset])
        if rows := samples.get(day):
            metadata["sample"] = table(rows)
        if day in bins:
            metadata["similarities"] = _histogram(bins[day])
    if described and +report:
        described[max(described)]["this_run"] = dg.MetadataValue.json(dict(+report))
    return described


def review_link(settings: Settings, page: str) -> dg.UrlMetadataValue:
    return dg.MetadataValue.url(f"{settings.review_url.rstrip('/')}/{page}")


def table(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    """Unlike Markdown, a table shows its cells as the text that they are."""
    columns = [dg.TableColumn(name, "int" if isinstance(value, int) else "string") for name, value in rows[0].items()]
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], dg.TableSchema(columns))


def _histogram(bins: dict[int, int]) -> dg.MarkdownMetadataValue:
    lines = ["| similarity | documents | |", "| --- | ---: | --- |"]
    for position in range(daily.BINS - 1, min(bins) - 1, -1):
        count = bins.get(position, 0)
        bar = "█" * -(-count * _BAR // max(bins.values()))
        lines.append(f"| {position / daily.BINS:.2f} to {(position + 1) / daily.BINS:.2f} | {count:,} | {bar} |")
    return dg.MetadataValue.md("\n".join(lines))
