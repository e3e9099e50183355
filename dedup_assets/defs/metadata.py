"""What the UI shows for each day of each asset."""

from collections.abc import Mapping, Sequence
from datetime import date

import dagster as dg

from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.records import Scope
from dedup_assets.reports.queries import daily
from dedup_assets.settings import Settings

_BAR = 30
_PAGES = {"unique_documents": "reviews", "near_duplicate_groups": "groups"}

Metadata = dict[str, dg.MetadataValue]


def describe_days(home: Home, asset: str, days: Sequence[date]) -> dict[str, Metadata]:
    """An asset's figures, samples and links for each day, as the ledger has them now."""
    scope = Scope(days=tuple(days))
    with home.ledger.read() as connection:
        figures = daily.figures(connection, asset, scope, REASONS)
        waiting = daily.waiting(connection, asset, scope)
        samples = daily.samples(connection, asset, list(figures))
        bins = daily.similarity_bins(connection, scope) if asset == "near_duplicate_groups" else {}
    described: dict[str, Metadata] = {}
    for day, counts in figures.items():
        counts["waiting"] = waiting.get(day, 0)
        metadata = described[day] = {name: dg.MetadataValue.int(count) for name, count in counts.items()}
        metadata["day_page"] = review_link(home.settings, f"days/{day}")
        if asset in _PAGES:
            metadata[f"{_PAGES[asset]}_page"] = review_link(home.settings, _PAGES[asset])
        if rows := samples.get(day):
            metadata["sample"] = table(rows)
        if day in bins:
            metadata["similarities"] = _histogram(bins[day])
    return described


def review_link(settings: Settings, page: str) -> dg.UrlMetadataValue:
    return dg.MetadataValue.url(f"{settings.review_url.rstrip('/')}/{page}")


def table(rows: Sequence[Mapping[str, str | int | None]]) -> dg.TableMetadataValue:
    """Unlike Markdown, a table shows its cells as the text that they are."""
    columns = [dg.TableColumn(name, "int" if isinstance(value, int) else "string") for name, value in rows[0].items()]
    return dg.MetadataValue.table([dg.TableRecord(dict(row)) for row in rows], dg.TableSchema(columns))


def _histogram(bins: dict[int, int]) -> dg.MarkdownMetadataValue:
    lines = ["| similarity | documents | |", "| --- | ---: | --- |"]
    for position in range(daily.BINS - 1, min(bins) - 1, -1):
        count = bins.get(position, 0)
        bar = "█" * -(-count * _BAR // max(bins.values()))
        lines.append(f"| {position / daily.BINS:.2f} to {(position + 1) / daily.BINS:.2f} | {count:,} | {bar} |")
    return dg.MetadataValue.md("\n".join(lines))
