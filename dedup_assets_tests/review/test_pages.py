import io

import pytest
from PIL import Image

from dedup_assets.actions.purge import purge
from dedup_assets.review import documents, visit
from dedup_assets.review.paths import path_of
from dedup_assets.settings import Limits
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import edited, pdf, prose, resaved
from dedup_assets_tests.review.client import Client
from dedup_assets_tests.review.samples import FOOTER, TERMS, invoice, stock


@pytest.fixture(scope="module")
def site(two_owners):
    return Client(two_owners.home)


@pytest.mark.parametrize(
    "address",
    [
        "/",
        "/reviews",
        "/reviews/at/3",
        "/groups",
        "/documents",
        "/deliveries",
        "/decisions",
        "/boilerplate",
        "/days/2026-03-01",
        "/search?q=x",
    ],
)
def test_each_page_of_an_empty_home_says_so(client, address):
    assert client.open(address).text(".empty p")


def test_the_queue_has_reviews_and_then_held_documents_by_owner(site):
    assert site.open("/reviews").texts("tbody .tag") == ["Changed invoice"] * 4 + ["Incomplete"] * 2
    assert site.open("/reviews", owner="harbour").texts("[data-row]") == [
        "Larch Timber Ltd · LT-2041",
        "Quill Paper Ltd · QP-77",
        "Fern Couriers Ltd · FC-905",
    ]


@pytest.mark.parametrize("address", ["/reviews", "/groups", "/boilerplate"])
def test_paging_shows_each_row_once(site, monkeypatch, address):
    rows = ".rows tbody tr td:first-child"
    whole = site.open(address).texts(rows)
    monkeypatch.setattr(visit, "PAGE", 1)
    pages = [site.open(address)]
    while pages[-1].texts("[rel=next]"):
        pages.append(pages[-1].follow("Next"))
    assert [page.text(rows) for page in pages] == whole
    assert len(whole) > 1


def test_two_invoices_side_by_side(site):
    page = site.open("/reviews", owner="harbour").follow("Larch Timber")
    assert page.text("h1") == "4 figures and 1 word differ"
    assert page.texts(".fields .differs dd") == ["1,284.00", "1,344.00"]
    assert page.texts(".diff ins.figure") == ["260.00", "1,120.00", "224.00", "1,344.00"]
    assert page.texts("rect.differs title") == ["Total was read here"] * 2
    picture = Image.open(io.BytesIO(site.get(page.tree.css_first(".page img").attrs["src"]).content))
    assert (picture.format, picture.width) == ("PNG", documents.PICTURE_WIDTH)


def test_a_given_field_that_the_page_contradicts_is_shown_beside_the_pages(harness, client):
    printed = invoice("Fern Ltd", "F-100", "2 May 2026", [("Post", 10)])
    harness.run(harness.manifest([{"location": harness.put("a.pdf", printed), "invoice_total": "21.00"}]))
    assert "21.00 Manifest the page says 12.00" in client.open(path_of(harness.documents()[0].document_id)).text()


def test_a_group_leads_to_its_members_beside_the_principal(site, two_owners):
    page = site.open(f"/groups/{two_owners.document('agreement.pdf').group_id}").follow("agreement.pdf")
    assert page.text("h1") == "2 figures and 1 word differ"
    assert "cold stores" in page.text(".diff details")
    assert "cold stores" not in " ".join(page.texts(".diff > .sides"))


def test_a_purged_document_is_not_found(harness, client):
    harness.put("a.txt", prose(1))
    harness.run()
    purge(harness.home, [document_id := harness.id("a.txt")])
    assert client.get(path_of(document_id)).status_code == 404


def test_learned_boilerplate_is_listed_by_source(site):
    page = site.open("/boilerplate", owner="harbour")
    assert (page.texts("[data-row]"), page.follow("inbox").texts("td.wide")) == (["inbox"], [FOOTER])


def test_search_finds_a_document_with_all_its_deliveries(site, two_owners):
    copy = two_owners.delivery("LT-2041.pdf")
    for query in (copy.delivery_id, copy.location, copy.document_id, "LT-2041 copy"):
        found = site.open("/search", q=query, owner="harbour").texts("td.wide > bdi")
        assert found == ["LT-2041 copy.pdf", "LT-2041.pdf"]
    assert site.open("/search", q="quill", owner="harbour").texts("td [data-row]") == ["QP-77.pdf", "QP-77 again.pdf"]


def test_a_dropped_file_is_explained_and_not_stored(site, two_owners):
    before = two_owners.deliveries()
    assert (
        "duplicate of the document “agreement.pdf”"
        in site.drop(resaved((two_owners.inbox / "harbour/agreement.pdf").read_bytes())).text()
    )
    assert "agreement.pdf" in site.drop(pdf(TERMS.format(fee=9, days=30, may="may"))).texts("[data-row]")
    assert "would be new" in site.drop(pdf(prose("unseen"))).text()
    assert two_owners.deliveries() == before


def test_a_typed_path_is_never_opened(site, two_owners, tmp_path):
    (tmp_path / "outside.pdf").write_bytes((two_owners.inbox / "harbour/agreement.pdf").read_bytes())
    assert "agreement" not in site.open("/search", q=str(tmp_path / "outside.pdf")).text()


def test_every_list_is_filled_on_either_database(tmp_path, database_url):
    harness = Harness(tmp_path, database_url=database_url)
    stock(harness, "harbour")
    with harness.home, Client(harness.home) as client:
        for query in ({}, {"owner": "harbour"}):
            lists = ("/reviews", "/groups", "/boilerplate")
            assert [len(client.open(each, **query).texts("tbody tr")) for each in lists] == [3, 2, 1]
        assert client.open("/groups").follow("agreement").follow("v3").press("Both stand").texts(".notice")


def test_an_upload_past_the_limit_is_refused(harness):
    harness.reopen(limits=Limits(file_size=1_000))
    assert Client(harness.home).drop(b"x" * 200_000).response.status_code == 413


@pytest.mark.parametrize(
    "address",
    [
        "/documents/nothing",
        "/documents/%00",
        "/groups/grp_0",
        "/reviews/rev_%00",
        "/days/soon",
        "/days/0001-01-01",
        "/?until=never",
        "/deliveries/dlv_0_1/file",
        "/compare/a/b",
        "/no/such/page",
    ],
)
def test_what_is_not_there_is_not_found(client, address):
    response = client.get(address)
    assert (response.status_code, "Not found" in response.text) == (404, True)


@pytest.mark.parametrize(
    "query", ["page=-1", "page=x", f"page={10**30}", "at=²", "decided=99999", "owner=%00", "q=%00"]
)
def test_odd_parameters_are_passed_over(client, query):
    for address in ("/reviews", "/groups", "/search", f"/reviews/at/{10**30}"):
        assert client.get(f"{address}?{query}").status_code == 200


def test_a_file_without_pictures_or_with_its_bytes_gone_costs_only_the_picture(harness, client):
    harness.put("cut.pdf", pdf(prose(1))[:300])
    harness.put("whole.pdf", pdf(prose(2)))
    harness.run()
    for name in harness.home.storage.find("files"):
        harness.home.storage.remove(name)
    assert client.open(path_of(harness.id("cut.pdf"), harness.id("whole.pdf"))).texts(".pages.none")
    assert client.get(f"{path_of(harness.id('whole.pdf'))}/pages/1.png").status_code == 404
    assert client.get(f"/deliveries/{harness.delivery('whole.pdf').delivery_id}/file").status_code == 404


@pytest.mark.parametrize("own_id", ["2026/03 #7?a=%2F~", "..", "Ärger"])
def test_an_adopted_document_is_reached_whatever_its_id(harness, client, own_id):
    harness.run(harness.manifest([{"id": own_id, "text": prose(1)}]), baseline=True)
    page = client.open("/search", q=own_id).follow("Open the document")
    assert page.text(".facts code") == own_id
    assert page.press("Delete").text(".callout h2") == "This document is deleted"


def test_a_group_whose_principal_was_adopted_is_reached_by_its_id(harness, client):
    rows = [{"id": "1001", "text": prose(1)}, {"id": "1002", "text": edited(prose(1), 1, 2)}]
    harness.run(harness.manifest(rows), baseline=True)
    assert "1002" in client.open(f"/groups/{harness.document('1002').group_id}").text()
