"""The lists against the exports, and the overview against the lists."""

import io
import random
import re
from datetime import date

import pytest
from PIL import Image
from sqlalchemy import select, update

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.handoff import hand_off
from dedup_assets.actions.purge import purge
from dedup_assets.checks import failures
from dedup_assets.formats import type_name
from dedup_assets.reports.catalogue import paging
from dedup_assets.reports.catalogue.filters import Filters
from dedup_assets.reports.catalogue.paging import Cursor, Order
from dedup_assets.reports.entities import load_deliveries, load_documents
from dedup_assets.reports.stats import stats
from dedup_assets.review import lists, wording
from dedup_assets.review.access import Token
from dedup_assets.settings import ConsumerSettings
from dedup_assets.store import tallies
from dedup_assets.store.schema import reporting
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql import bulk
from dedup_assets.store.views import Selection
from dedup_assets_tests.makers import html, prose
from dedup_assets_tests.review.client import Client

BILL = {"supplier": "Fern Ltd", "total": "12.00", "currency": "EUR"}
SECRET = "a-secret-for-one-owner"


def spread(harness):
    """Fills five blocks of the tallies, with days, owners and outcomes mixed in each."""
    chance = random.Random(7)
    for block in range(5):
        rows = [
            {
                "id": f"{chance.choice('abcXYZ')}{block}-{number}",
                "text": chance.choice([str, lambda text: html(text)])(prose(chance.randrange(25), 30)),
                "owner": chance.choice(["acme", "acme", "globex", ""]),
                "received": f"2026-03-0{chance.randint(1, 4)}",
            }
            for number in range(12)
        ]
        rows = [row | {"text": text if isinstance(text := row["text"], str) else text.decode()} for row in rows]
        common = {"owner": "acme", "received": "2026-03-02"}
        rows += [common | BILL | {"id": f"bill-{block}", "text": prose(f"bill {block}", 30), "number": f"N-{block}"}]
        rows += [common | {"id": f"lost-{block}", "location": "lost.txt"}]
        harness.run(harness.manifest(rows, f"{block}.csv", name=f"{['east', 'west'][block % 2]}/inbox"))
        with harness.home.ledger.write() as connection:
            bulk.allocate_ids(connection, deliveries, reporting.BLOCK)


def exported(home):
    """Each delivery by row id, with the document that it became, as the exports give them."""
    with home.ledger.read() as connection:
        rows = list(connection.scalars(select(deliveries.c.id)))
        documents = load_documents(home, connection, rows, text=False)
        return {row: (each, documents.get(row)) for row, each in load_deliveries(connection, rows).items()}


def passes(filters, delivery, document):
    first, last = filters.selection.days
    has = {"outcome": [delivery.outcome], "reason": [delivery.reason]}
    if document:
        has |= {"state": [document.state], "flag": document.flags, "hold": document.held}
        has["type"] = [type_name(document.media_type), "invoice" * bool(document.invoice)]
    return (
        (document is not None or not filters.documents)
        and filters.selection.owner in (None, delivery.owner or "")
        and first <= str(delivery.day) <= last
        and filters.feed in (None, delivery.feed)
        and all(value in has[name] or (value == "any" and has[name]) for name, value in filters.traits.items())
    )


def assert_pages_as_exported(home, filters, order, size):
    rows = exported(home)
    key = {"arrival": lambda each: 0, "day": lambda each: each.day, "size": lambda each: each.size or 0}[order.by]
    wanted = [row for row in rows if passes(filters, *rows[row])]
    wanted.sort(key=lambda row: (key(rows[row][0]), row), reverse=order.descending)

    def beside(row, backwards=False):
        return paging.read_page(home.ledger, filters, size, order, Cursor(row, str(rows[row][0].day), backwards))

    pages = [paging.read_page(home.ledger, filters, size, order)]
    while pages[-1].has_next:
        pages.append(beside(pages[-1].rows[-1]))
    assert ([row for page in pages for row in page.rows], pages[0].total) == (wanted, len(wanted)), (filters, order)
    if pages[1:]:
        assert beside(pages[-1].rows[0], backwards=True) == pages[-2]


def test_pages_hold_what_the_exports_hold_through_every_change(harness, database_url):
    spread(harness)
    home, chance = harness.home, random.Random(1)
    of_documents = [{"type": "html"}, {"type": "invoice"}, {"flag": "no_owner"}, {"hold": "any"}, {"state": "live"}]
    for _ in range(40):
        documents = chance.random() < 0.5
        days = chance.choice([(), (), (date(2026, 3, 2), date(2026, 3, 3))])
        traits = chance.choice([{}, *(of_documents if documents else [{}, {"outcome": "failed"}, {"outcome": "new"}])])
        selection = Selection(chance.choice([None, None, "acme", ""]), *days)
        filters = Filters(documents, selection, chance.choice([None, None, "east/inbox"]), traits)
        by = chance.choice(["arrival", "day", "day", "size"])
        order = Order(by, chance.random() < 0.5, paging.sizes if by == "size" else None)
        assert_pages_as_exported(home, filters, order, chance.choice([3, 7, 20]))

    def retype():
        with home.ledger.write() as connection:
            connection.execute(update(contents).where(contents.c.id < 4).values(media_type="text/csv"))

    for change, traits in (
        (lambda: decisions.release(home, harness.id("bill-0"), by="test"), {"hold": "incomplete"}),
        (lambda: lifecycle.delete(home, [harness.id("bill-1")]), {"state": "deleted"}),
        (retype, {"type": "csv"}),
        (lambda: purge(home, [harness.id("bill-2")]), {}),
    ):
        with home.ledger.write() as connection:
            connection.execute(reporting.tallies.delete())
        tallies.refresh(home.ledger)
        before = paging.read_page(home.ledger, filters := Filters(True, traits=traits), 1, Order()).total
        change()
        assert paging.read_page(home.ledger, filters, 1, Order()).total != before
        assert_pages_as_exported(home, filters, Order(), 20)


def test_each_figure_of_the_overview_leads_to_as_many_rows(harness, client):
    spread(harness)
    harness.run(harness.manifest([{"id": "old", "text": prose("old"), "received": "2025-01-01"}], name="east/inbox"))
    for query in ({}, {"owner": "acme", "feed": "west/inbox"}):
        figures = client.open("/", **query).tree.css(".tiles a, td.figures a")
        assert len(figures) > 12
        for figure in figures:
            count = re.search(r"\d+", figure.text())[0]
            assert client.open(figure.attrs["href"]).text("h1").split()[0] == count, figure.attrs["href"]
    page = client.open("/")
    assert page.texts(".feeds tbody th") == ["east/inbox", "west/inbox"]
    assert page.text(".tiles small").startswith(f"{stats(harness.home, Selection(None, date(2026, 1, 1))).rate:.1%}")
    assert page.follow("Earlier").follow("90 days").text(".tiles b") == "1"

    funnel = page.follow("west/inbox").follow("2 Mar 2026").follow("This day's trace")
    assert funnel.text("h1") == "west/inbox on 2 Mar 2026"
    assert funnel.text(".lede").split()[3] == funnel.text(".funnel .figures b")
    assert funnel.follow("3 Mar 2026").text("h1") == "west/inbox on 3 Mar 2026"


def test_paging_and_the_owners_menu_keep_the_filters(two_owners, monkeypatch):
    monkeypatch.setattr(lists, "PAGE", 5)
    site = Client(two_owners.home)
    page = site.open("/documents", type="pdf", sort="name", owner="harbour")
    assert page.texts("[data-row]")[:3] == ["agreement v2.pdf", "agreement.pdf", "LT-2041 copy.pdf"]
    last = page.follow("Next")
    assert (last.texts("[data-row]"), last.texts("[rel=next]")) == (["QP-77.pdf", "undated.pdf"], [])
    assert last.follow("Previous").texts("[data-row]") == page.texts("[data-row]")
    assert last.tree.css(".menu a")[-1].attrs["href"] == "/documents?owner=zebra&type=pdf&sort=name"
    picture = site.get(page.tree.css_first("img.thumbnail[loading=lazy]").attrs["src"])
    assert (Image.open(io.BytesIO(picture.content)).width, picture.headers["cache-control"][:8]) == (96, "private,")

    monkeypatch.setattr(paging, "MOST_SORTED", 3)
    assert "Narrow the list to 3 rows" in site.open("/documents", sort="name").text(".callout")


def test_a_token_lists_only_its_owner(two_owners):
    site = Client(two_owners.home, [Token("clerk", SECRET, "harbour")], headers={"Authorization": f"Bearer {SECRET}"})
    theirs = two_owners.delivery("Zebra undated.pdf")
    for address in ("/", "/documents", "/deliveries"):
        assert "zebra" not in site.open(address, owner="zebra").response.text.lower()
    assert site.open("/deliveries", after=theirs.delivery_id).text() == site.open("/deliveries").text()
    assert site.get(f"/documents/{theirs.document_id}/thumbnail.png").status_code == 404


@pytest.mark.parametrize("query", ["sort=--day", "after=dlv_%00", "type=%25&flag=%00", "path=x&self=y", "from=&feed="])
def test_odd_filters_break_nothing(two_owners, query):
    assert Client(two_owners.home).open(f"/documents?{query}").text("h1").endswith("documents")


def refuse(change):
    raise ConnectionError("the index is away")


def test_the_overview_shows_what_needs_a_person_to_whom_it_concerns(harness):
    consumers = [
        ConsumerSettings(name="index", kind="python", target=f"{__name__}:refuse"),
        ConsumerSettings(name="archive", kind="python", target="builtins:id", owner="acme"),
    ]
    harness.reopen(consumers=consumers[:1], feeds=[gone := harness.feed(harness.root / "gone", name="scanner")])
    harness.run(gone, harness.manifest([{"id": name, "text": prose(name), "owner": name} for name in ("acme", "z")]))
    hand_off(harness.home)
    harness.reopen(consumers=consumers)
    with harness.home.ledger.write() as connection:
        offenders = failures.locate(connection, [harness.id("acme"), harness.id("z")])
        failures.replace(connection, "unique_bytes", offenders, rejected=True)

    page = Client(harness.home).open("/")
    assert page.texts(".attention .tag") == ["Check failed", "Feed down", "Consumer down", "Consumer behind"]
    assert sorted(page.follow("unique_bytes: 2 offenders").texts("[data-row]")) == ["acme", "z"]
    own = Client(harness.home, [Token("clerk", SECRET, "acme")], headers={"Authorization": f"Bearer {SECRET}"})
    assert own.open("/").texts(".attention .tag") == ["Check failed"]
    assert own.open("/").follow("unique_bytes: 1 offender").texts("[data-row]") == ["acme"]


def test_feeds_keep_as_much_of_their_paths_as_tells_them_apart():
    paths = ["/srv/a/inbox", "/srv/b/inbox", "inbox", "s3://bucket/scans/", "/a/inbox", ""]
    names = ["srv/a/inbox", "b/inbox", "inbox", "scans/", "/a/inbox", ""]
    assert list(wording.short_names(paths).values()) == names
