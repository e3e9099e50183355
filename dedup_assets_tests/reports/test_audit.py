import csv
import io
import json
import random
from datetime import date
from decimal import Decimal

import pytest

from dedup_assets import Corpus
from dedup_assets.actions import decisions
from dedup_assets.cli.app import execute
from dedup_assets.reports.audit import audit
from dedup_assets.reports.audit.files import write_audit
from dedup_assets.reports.run_summary import unmatched_owners
from dedup_assets.settings import FeedSettings
from dedup_assets.store.views import Selection
from dedup_assets_tests.harness import Harness


def row(number, day="2026-08-14", total="600.00", supplier="Alder Works Ltd", **more):
    return {"supplier": supplier, "number": number, "issued_on": day, "total": total, "currency": "GBP"} | more


@pytest.fixture
def harness(tmp_path):
    made = Harness(tmp_path, workers=1)
    yield made
    made.home.close()


def load(harness, rows, file="paid.csv", **settings):
    harness.run(harness.manifest(rows, file, **settings), baseline=True)
    return audit(harness.home)


def outline(found):
    return [(each.status, each.likelihood, str(each.at_risk), len(each.invoices)) for each in found.sets]


def test_sets_are_ranked_and_added_up_and_history_opens_no_review(harness):
    monthly = [row(f"R-{month}", f"2026-{month:02}-01", "900.00", "Birch Rents") for month in range(1, 13)]
    thrice = [row("AW-1041"), row("AW-1041"), row("1041", "2026-08-20")]
    euros = [row("7731", total="5000.00", supplier="Calder GmbH", currency="EUR")] * 2
    changed = [row("D-5521", total=total, supplier="Dale Print") for total in ("9000.00", "9100.00")]
    rows = monthly + thrice + euros + changed
    random.Random(1).shuffle(rows)
    found = load(harness, rows)
    assert outline(found) == [
        ("paid_twice", "high", "5000.00", 2),
        ("paid_twice", "high", "1200.00", 3),
        ("paid_twice", "low", "9000.00", 2),
    ]
    assert [(each.currency, each.sets, each.at_risk) for each in found.totals] == [("GBP", 2, 10200), ("EUR", 1, 5000)]
    assert "one lacks the prefix" in " ".join(found.sets[1].evidence)
    assert (found.examined, harness.reviews(), harness.changes()) == (19, [], [])


def test_a_credit_note_reverses_one_payment_once(harness):
    twice = [row("AW-1041"), row("AW-1041"), row("AW-2077", "2026-08-15"), row("AW-2077", "2026-08-15")]
    credits = [row("CN-1", "2026-09-01", "-600.00"), row("CN-2", "2026-09-01", "-600.00", "Other Ltd")]
    found = load(harness, twice + credits + [row("CN-3", "2026-01-01", "-600.00")])
    assert outline(found) == [("paid_twice", "high", "600.00", 2), ("reversed", "high", "0.00", 2)]
    assert [each.number for each in found.sets[1].credit_notes] == ["CN-1"]


def test_overlapping_exports_and_a_changed_row_are_no_double_payment(harness):
    load(harness, [row("AW-1"), row("AW-2077", total="5.00", id="P-2")])
    load(harness, [row("AW-1"), row("AW-2077", total="6.00", id="P-2")])
    assert load(harness, [row("AW-1"), row("AW-3", total="7.00")], "later.csv").sets == []


def test_what_is_held_or_decided_is_told_from_what_is_paid(harness):
    load(harness, [row("AW-1041", id="P-1")])
    harness.run(harness.manifest([row("AW-1041", id="new", text="a bill")]))
    (found,) = audit(harness.home).sets
    assert [each.status for each in found.invoices] == ["paid", "held"]
    assert (found.status, found.at_risk, found.paid_twice) == ("held", 600, 0)
    decisions.both_stand(harness.home, "P-1", harness.id("new"), by="clerk")
    decided = audit(harness.home)
    assert (outline(decided), decided.totals) == ([("decided", "high", "0.00", 2)], [])
    assert "Decided by clerk" in decided.sets[0].evidence[-1]


def test_owners_are_apart_and_filters_keep_a_set_whole(harness):
    north = [row("AW-1041", owner="north"), row("AW-1041", "2026-09-02", owner="north")]
    assert outline(load(harness, [*north, row("AW-1041", owner="south")])) == [("paid_twice", "high", "600.00", 2)]
    assert audit(harness.home, Selection("south")).sets == []
    assert audit(harness.home, Selection(first_day=date(2026, 9, 3))).sets == []
    with Corpus(settings=harness.home.settings) as corpus:
        assert len(corpus.audit(owner="north", since=date(2026, 9, 1)).sets[0].invoices) == 2


def test_users_text_stays_text_in_every_file(harness):
    found = load(harness, [row("AW-1041", supplier="=<script>x</script>")] * 3)

    def written(file_format):
        write_audit(found, file_format, file := io.BytesIO())
        return file.getvalue().decode("utf-8-sig")

    rows = list(csv.DictReader(io.StringIO(written("csv"))))
    assert {each["supplier"] for each in rows} == {"'=<script>x</script>"}
    assert sum(Decimal(each["at_risk"] or 0) for each in rows) == 1200
    assert "<script" not in written("html")
    assert "&lt;script&gt;" in written("html")
    assert json.loads(written("json"))["totals"][0]["paid_twice"] == "1200.00"


def test_the_command_prints_a_table_or_writes_a_file(harness, capsys):
    load(harness, [row("AW-1041")] * 2)
    command = ["audit", "--home", str(harness.home.settings.home)]
    assert execute(command) == 0
    assert "600.00 GBP at risk: paid twice" in capsys.readouterr().out
    assert [execute([*command, "-o", str(harness.root / name)]) for name in ("a.html", "a.xlsx")] == [0, 2]
    assert "<h1>" in (harness.root / "a.html").read_text()


def test_history_under_an_owner_that_no_feed_has_is_pointed_out(harness):
    harness.reopen(feeds=(FeedSettings(name="inbox", location=str(harness.inbox), owner="joinery"),))
    load(harness, [row("AW-1", owner="joinery"), row("AW-2", owner="Joinery")])
    (warning,) = unmatched_owners(harness.home, harness.listings)
    assert "'Joinery', which no feed has" in warning
