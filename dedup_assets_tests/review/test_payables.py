"""The list of invoices, decisions on several reviews at once, and the audit."""

import random
import time

import pytest
from sqlalchemy import select

from dedup_assets.actions import decisions
from dedup_assets.actions.purge import purge
from dedup_assets.reports.audit import audit
from dedup_assets.review import visit
from dedup_assets.review.access import Token
from dedup_assets.review.payables.audits import BackgroundAudits
from dedup_assets.settings import Company, InvoiceSettings
from dedup_assets.store.schema.invoice_list import invoice_list
from dedup_assets_tests.makers import prose
from dedup_assets_tests.review.client import Client, Page

SECRET = "h" * 16


def bill(name, supplier, number, day, total, currency="EUR", owner="harbour"):
    fields = {"supplier": supplier, "number": number, "issued_on": day, "total": total, "currency": currency}
    return {"id": name, "owner": owner, "text": prose(name, 20), **fields}


def reissues(count, owner="harbour"):
    """Pairs that each open a `changed_invoice` review."""
    names = ("Alder", "Birch", "Cedar", "Damson")[:count]
    return [
        bill(
            f"{name}-{n}", f"{name} Ltd", f"{name[0]}-{417 * at + 100}", "2026-03-02", f"{70 * at + n}.00", owner=owner
        )
        for at, name in enumerate(names, 1)
        for n in (1, 2)
    ]


def as_harbour(harness):
    return Client(harness.home, [Token("clerk", SECRET, "harbour")], headers={"Authorization": f"Bearer {SECRET}"})


def submit(page, selector, name, **fields):
    """Sends a form with every box ticked."""
    form = page.tree.css_first(selector)
    values = {key: [each.attrs["value"] for each in form.css(f"[name={key}]")] for key in (name, "csrf")}
    return Page(page.client, page.client.post(form.attrs["action"], data=values | fields))


def finished_audit(client, **query):
    while client.get("/audit", params=query, headers={"Accept": "application/json"}).json()["running"]:
        time.sleep(0.1)
    return client.open("/audit", **query)


def test_any_order_and_filter_pages_through_the_right_invoices(harness, client, database_url, monkeypatch):
    monkeypatch.setattr(visit, "PAGE", 5)
    chance = random.Random(1)
    names = ("alder", "Birch", "ÉCLAIR", "100% <b>Oak")
    rows = [
        bill(f"{n}", names[n % 4], f"N-{7919 * n % 1000}", f"2025-{n % 12 + 1:02}-02", f"{n * 37 % 90 + 1}")
        | {"currency": "EUR" if n % 3 else "JPY", "owner": "harbour" if n % 2 else "zebra"}
        for n in range(1, 13)
    ]
    harness.run(harness.manifest(rows))
    orders = {"supplier": lambda row: row["supplier"].casefold(), "number": lambda row: row["number"]}
    orders |= {"date": lambda row: row["issued_on"], "total": lambda row: int(row["total"]), "arrival": rows.index}
    filters = [
        ({}, lambda row: True),
        ({"q": "éclair"}, lambda row: row["supplier"] == "ÉCLAIR"),
        ({"q": "%"}, lambda row: "%" in row["supplier"]),
        ({"owner": "zebra", "currency": "jpy"}, lambda row: (row["owner"], row["currency"]) == ("zebra", "JPY")),
        ({"from": "2025-03-02", "least": "22"}, lambda row: row["issued_on"] > "2025-03" and int(row["total"]) >= 22),
    ]
    for sort, key in orders.items():
        for (query, keeps), sign in zip(filters, chance.choices(["", "-"], k=5), strict=True):
            pages = [client.open("/invoices", sort=sign + sort, **query)]
            while pages[-1].texts("[rel=next]"):
                pages.append(pages[-1].follow("Next"))
            wanted = [row["number"] for row in sorted(filter(keeps, rows), key=key)][:: -1 if sign else 1]
            assert [each for page in pages for each in page.texts("tbody td:nth-child(2)")] == wanted != []
    own = as_harbour(harness).open("/invoices", owner="zebra")
    assert set(own.texts("tbody td:nth-child(6)")) == {"harbour"}


def test_the_list_follows_decisions_and_a_purge(harness, client):
    harness.run(harness.manifest([*reissues(1), bill("open", "Elm Ltd", "E-5", "2026-01-09", "")]))

    def listed(**query):
        return client.open("/invoices", **query).texts("tbody td .quiet bdi")

    assert listed(state="held") == ["open", "Alder-2", "Alder-1"]
    assert listed(most="71") == ["Alder-1"]
    decisions.supersedes(harness.home, harness.id("Alder-2"), harness.id("Alder-1"), by="clerk")
    decisions.correct(harness.home, harness.id("open"), {"total": "900"}, by="clerk")
    assert (listed(state="superseded"), listed(state="handed_on", sort="total")) == (["Alder-1"], ["Alder-2", "open"])
    purge(harness.home, [harness.id("open")])
    with harness.home.ledger.read() as connection:
        assert set(connection.scalars(select(invoice_list.c.supplier))) == {"alder ltd"}


@pytest.mark.parametrize("query", ["from=soon", "least=nan", "most=1,5"])
def test_a_filter_that_cannot_be_read_is_refused(client, query):
    assert client.get(f"/invoices?{query}").status_code == 400


def test_a_decision_on_several_is_refused_where_it_does_not_fit_or_is_not_the_visitors(harness, client):
    harness.run(harness.manifest(reissues(1, "zebra")))
    page = client.open("/reviews", kind="changed_invoice")
    for fields in ({"decision": "reject"}, {"decision": "delete"}, {"decision": "same", "chosen": []}):
        assert submit(page, "form.several", "chosen", **fields).response.status_code == 400
    answer = submit(Page(as_harbour(harness), page.response), "form.several", "chosen", decision="same")
    assert (answer.response.status_code, "Alder" in answer.text()) == (404, False)
    done = submit(page, "form.several", "chosen", decision="same")
    assert submit(Page(as_harbour(harness), done.response), "main form", "decided").response.status_code == 404
    assert [(each.kind, each.undone_at) for each in decisions.history(harness.home)] == [("same", None)]


def test_held_documents_are_rejected_together_unless_they_have_changed(harness, client):
    rows = [row | {"issued_on": ""} for row in reissues(3)[::2]]
    harness.run(harness.manifest(rows))
    page = client.open("/reviews", kind="incomplete")
    decisions.correct(harness.home, harness.id("Birch-1"), {"issued_on": "2026-03-02"}, by="colleague")
    answer = submit(page, "form.several", "chosen", decision="reject")
    assert "colleague corrected “Birch-1”" in answer.text(".refused")
    assert [harness.document(row["id"]).state for row in rows] == ["rejected", "live", "rejected"]


def test_the_audit_keeps_to_a_tokens_company_and_shows_nothing_that_was_purged(harness):
    companies = [Company(owner=owner, group="all") for owner in ("harbour", "zebra")]
    harness.reopen(invoices=InvoiceSettings(companies=companies))
    shared = [bill(owner, "Yew Ltd", "Y-88", "2026-02-02", "55.00", owner=owner) for owner in ("harbour", "zebra")]
    harness.run(harness.manifest([*reissues(1), *shared]))
    assert len(audit(harness.home).sets) == 2
    with as_harbour(harness) as client:
        page = finished_audit(client, owner="zebra")
        assert (page.texts("[data-row]"), "zebra" in page.text()) == (["Alder Ltd · A-517"] * 2, False)
        purge(harness.home, [harness.id("Alder-1")])
        stale = client.open("/audit").text()
        assert ("Out of date" in stale, "A-517" in stale) == (True, False)


def test_an_audit_that_fails_says_so(client, monkeypatch, caplog):
    monkeypatch.setattr(BackgroundAudits, "_run", lambda *_: b"")
    assert "has failed" in finished_audit(client).text(".error")
    assert "The audit has failed" in caplog.text
