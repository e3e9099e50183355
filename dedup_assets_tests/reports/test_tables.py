import csv
import io
import json
from itertools import islice

import pyarrow.parquet as pq
import pytest

from dedup_assets.actions import lifecycle
from dedup_assets.errors import UsageError
from dedup_assets.reports import arrow, changes, tables
from dedup_assets.reports import entities as views
from dedup_assets.reports.tables import TableQuery
from dedup_assets.store.views import Selection
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.invoices.builders import drawing, printed
from dedup_assets_tests.makers import edited, pdf, prose


@pytest.fixture
def filled(harness):
    harness.put("a.pdf", pdf(prose(1)))
    harness.put("b.txt", edited(prose(1), 1, 2))
    harness.put("=cmd.csv", "item,price\n@sum,-3\n")
    harness.put("bill.pdf", printed(drawing()))
    harness.put("credit.pdf", printed(drawing("CREDIT NOTE", "CN-7", foot="Credit against invoice AW-1041")))
    bills = [invoice("one", total="-5"), invoice("two", number="N-one-1", total="9")]
    harness.run(harness.feed(), harness.manifest(bills, owner="acme"))
    return harness


def written(harness, query, file_format):
    file = io.BytesIO()
    count = tables.write(tables.RECORDS[query.table], tables.pages(harness.home, query), file_format, file)
    if file_format == "parquet":
        rows = pq.read_table(io.BytesIO(file.getvalue())).to_pylist()
    elif file_format == "csv":
        rows = list(csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig"), newline="")))
    else:
        rows = list(map(json.loads, file.getvalue().splitlines()))
    assert len(rows) == count
    return rows


def test_every_table_has_the_same_rows_in_every_format(filled, monkeypatch):
    for table, record in tables.RECORDS.items():
        key, whole = record.__struct_fields__[0], written(filled, TableQuery(table), "jsonl")
        assert whole
        with monkeypatch.context() as patch:
            patch.setattr(views, "PAGE_CHARACTERS", 1)
            patch.setattr(changes, "PAGE_CHARACTERS", 1)
            for file_format in ("jsonl", "csv", "parquet"):
                rows = written(filled, TableQuery(table), file_format)
                assert [str(row[key]) for row in rows] == [str(row[key]) for row in whole]
                assert written(filled, TableQuery(table, Selection("nobody")), file_format) == []
        empty = arrow.to_table(record, tables.pages(filled.home, TableQuery(table, Selection("nobody"))))
        assert empty.schema == arrow.to_table(record, tables.pages(filled.home, TableQuery(table))).schema


def test_csv_runs_no_formula_and_keeps_negative_numbers(filled):
    assert "'=cmd.csv" in [row["source_id"] for row in written(filled, TableQuery("deliveries"), "csv")]
    assert "'@sum" in [row["text"] for row in written(filled, TableQuery("blocks"), "csv")]
    assert (
        written(filled, TableQuery("documents", Selection("acme")), "csv")[0]["invoice_total_minor"].lstrip("-")
        == "500"
    )


def test_parquet_keeps_types_and_nesting(filled):
    (first, _) = written(filled, TableQuery("documents", Selection("acme")), "parquet")
    assert (first["invoice"]["number"], first["day"]) == ("N-ONE-1", filled.home.settings.today())
    assert json.loads(first["sources"][0]["metadata"])["currency"] == "EUR"
    block = next(row for row in written(filled, TableQuery("blocks"), "parquet") if row["page"])
    assert len(block["boxes"]) == len(block["box_pages"]) > 1


def test_a_large_group_is_counted_once_for_all_pages_and_again_after_a_change(harness, monkeypatch):
    days = ["2026-01-01", "2026-01-09", "2026-01-03", "2026-01-04"]
    rows = [{"id": day, "text": edited(prose(1), at, 2), "received": day} for at, day in enumerate(days)]
    harness.run(harness.manifest(rows))
    counted, run = [], changes.for_keys

    def spy(connection, statement, keys):
        counted.extend(keys if statement is changes._GROUPS else ())
        return run(connection, statement, keys)

    monkeypatch.setattr(changes, "_LARGE_GROUP", 2)
    monkeypatch.setattr(changes, "for_keys", spy)
    groups = (page[0].group for page in changes.change_pages(harness.home, size=1))
    assert {(each.size, each.newest_id) for each in islice(groups, 3)} == {(4, harness.id("2026-01-09"))}
    assert len(counted) == 1
    lifecycle.delete(harness.home, [harness.id("2026-01-09")])
    assert {(each.size, each.newest_id) for each in groups if each} == {(3, harness.id("2026-01-04"))}


def test_many_deliveries_shorten_a_page_of_changes(harness, monkeypatch):
    for name in "abcd":
        harness.put(f"{name}.txt", "The same few words.")
        harness.run()
    monkeypatch.setattr(changes, "PAGE_CHARACTERS", 4_000)
    assert [len(page) for page in changes.change_pages(harness.home)] == [2, 2]


def test_one_per_group_and_cursor(filled):
    assert len(written(filled, TableQuery("documents", one_per_group=True), "jsonl")) == 6
    cursors = [row["cursor"] for row in written(filled, TableQuery("changes"), "jsonl")]
    assert [row["cursor"] for row in written(filled, TableQuery("changes", after=cursors[1]), "jsonl")] == cursors[2:]
    for wrong in ({"table": "files"}, {"table": "reviews", "after": 1}, {"table": "changes", "one_per_group": True}):
        with pytest.raises(UsageError):
            TableQuery(**wrong)
