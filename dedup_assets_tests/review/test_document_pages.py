"""A document's own page, a group's, and a source's boilerplate."""

import pymupdf
import pytest

from dedup_assets.actions import decisions
from dedup_assets.actions.purge import purge
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.previews import estimated_words, pdf_words
from dedup_assets.records import Block, Kind
from dedup_assets.review import document_parts, documents, groups, visit
from dedup_assets.review.access import Token
from dedup_assets.review.paths import path_of
from dedup_assets.stages.passages.stage import cut_passages
from dedup_assets_tests.makers import edited, prose
from dedup_assets_tests.review.client import Client
from dedup_assets_tests.review.samples import FOOTER, TERMS

MENU = "<nav><a href='/'>Home</a> <a href='/shop'>Shop &lt;b&gt;</a></nav>"


def web_page(seed):
    text = f"<p>{prose(seed, 60)}</p><h2>Summary</h2><p>{prose(-seed - 1, 60)}</p><p>{FOOTER}</p>"
    return f"<html><body>{MENU}<main>{text}</main></body></html>"


def revise(harness, *texts, **feed):
    """Delivers one file with each text in turn, and returns the documents' ids."""
    for text in texts:
        harness.run(harness.manifest([{"id": "terms", "text": text}], **feed))
    return [each.document_id for each in harness.deliveries()]


def test_a_long_text_is_read_whole_page_by_page_with_its_furniture_marked(harness, client, monkeypatch):
    monkeypatch.setattr(document_parts, "TEXT_SHOWN", 250)
    harness.put("a.html", web_page(1))
    harness.run()
    document = harness.document("a.html")
    pages = [client.open(path_of(document.document_id))]
    assert pages[0].texts("mark") == ["Home Shop <b>"]
    assert f"first 250 of {len(document.text):,} characters" in pages[0].text()
    pages.append(pages[0].follow("Read on"))
    while pages[-1].texts("[rel=next]"):
        pages.append(pages[-1].follow("Next"))
    assert "".join(page.tree.css_first(".text").text() for page in pages) == document.text


@pytest.mark.parametrize("mode", ["inbox", "mirror"])
def test_every_version_shows_them_all_in_order(harness, client, mode):
    names = revise(harness, prose(1), prose(2), prose(3), mode=mode)
    for at, name in enumerate(names):
        page = client.open(path_of(name))
        compared = [link.attrs["href"] for link in page.tree.css("[aria-label=Versions] td:last-child a")]
        assert compared == [path_of(*names[:2]), path_of(*names[1:])]
        assert page.text("[aria-label=Versions] [aria-current] td") == str(at + 1)
        assert "Newest" in page.texts("[aria-label=Versions] tbody tr")[-1]
    purge(harness.home, [names[0]])
    assert client.open(path_of(names[2])).text("[aria-label=Versions] h2") == "2 versions"


def test_a_document_that_a_person_let_supersede_a_later_one_is_the_newest(harness, client):
    harness.run(harness.manifest([{"id": name, "text": prose(name)} for name in "abc"]))
    decisions.supersedes(harness.home, harness.id("b"), harness.id("c"), by="clerk")
    decisions.supersedes(harness.home, harness.id("a"), harness.id("b"), by="clerk")
    assert client.open(path_of(harness.id("b"))).texts("[aria-label=Versions] bdi") == ["c", "b", "a"]


def test_long_lists_say_how_long_they_are_and_page_through_every_row(harness, client, monkeypatch):
    monkeypatch.setattr(documents, "ROWS_SHOWN", 1)
    monkeypatch.setattr(visit, "PAGE", 2)
    harness.run(harness.manifest([{"id": f"copy-{n}", "text": prose(1, 900)} for n in range(5)]))
    assert "not been cut" in client.open(path_of(harness.id("copy-0"))).text()
    cut = cut_passages(harness.home)["added"]
    start = client.open(path_of(harness.id("copy-0")))
    assert "not been cut" not in start.text()
    for name, selector, count in (("deliveries", "td.wide > bdi", 5), ("passages", ".passage code", cut)):
        assert start.text(f"[aria-label={name.title()}] h2") == f"{count} {name}"
        pages = [start.follow(f"See all {name}")]
        while pages[-1].texts("[rel=next]"):
            pages.append(pages[-1].follow("Next"))
        rows = [row for page in pages for row in page.texts(selector)]
        assert len(rows) == len(set(rows)) == count > 2


def test_a_groups_members_are_told_apart_and_the_newest_is_marked(harness, client, monkeypatch):
    terms = [("2026/terms.txt", "2026-03-01", 10), ("2027/terms.txt", "2026-05-01", 30), ("x", "2026-04-01", 20)]
    for name, day, fee in terms:
        text = TERMS.format(fee=f"<i>{fee}", days=30, may="may")
        harness.run(harness.manifest([{"id": name, "received": day, "text": text}]))
    page = client.open(f"/groups/{harness.id('x')}")
    assert page.texts("[data-row]") == ["2027/terms.txt", "x", "2026/terms.txt"]
    assert page.texts("tbody tr:first-child .tag") == page.texts(".tag.new") == ["Newest"]
    assert page.texts(".changes li") == ["a fee of from <i>10 to <i>30", "a fee of from <i>10 to <i>20"]
    monkeypatch.setattr(groups, "_CHARACTERS_COMPARED", 2 * len(text))
    assert "Too long to compare" in client.open(f"/groups/{harness.id('x')}").texts("tbody tr")[1]


def test_boilerplate_has_what_markup_marked_and_no_heading_that_stays(harness, client):
    for seed in range(24):
        harness.put(f"{seed}.html", web_page(seed))
    harness.run()
    assert client.open("/boilerplate").follow("inbox").texts("tbody td") == [
        *("Home Shop <b>", "Furniture, marked in its file", "24"),
        *(FOOTER, "Stock text", "24"),
    ]


def test_a_token_opens_no_part_of_another_owners_document(harness):
    rows = [{"id": f"{n}", "owner": "zebra", "text": edited(prose(1), n, 2)} for n in (1, 2)]
    harness.run(harness.manifest(rows))
    tokens = [Token("all", "a" * 16), Token("harbour", "h" * 16, "harbour")]
    everyone, other = (Client(harness.home, tokens, headers={"Authorization": f"Bearer {c * 16}"}) for c in "ah")
    parts = ("text", "pages/1/words", *(f"all/{name}" for name in document_parts.PARTS))
    source = everyone.open("/boilerplate").tree.css_first("[data-row]").attrs["href"]
    for address in (source, *(f"{path_of(harness.id('1'))}/{part}" for part in parts)):
        assert (everyone.get(address).status_code, other.get(address).status_code) == (200, 404)


@pytest.mark.parametrize("source", ["x", "1", "9" * 19, "9" * 5_000])
def test_an_unknown_source_is_not_found(client, source):
    assert client.get(f"/boilerplate/{source}").status_code == 404


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_pdfs_words_lie_where_its_page_shows_them(rotation):
    with pymupdf.open() as document:
        page = document.new_page()
        page.set_rotation(rotation)
        for left, word in ((300, "12.00"), (100, "Total")):
            page.insert_text(pymupdf.Point(left, 200) * page.derotation_matrix, word, rotate=rotation)
        words = pdf_words(document.tobytes(), 1, ReadOptions())
    assert [(text, round(box[0]), box[1] < 200 < box[3]) for text, box in words] == [
        ("Total", 100, True),
        ("12.00", 300, True),
    ]


def test_a_scanned_line_is_shared_out_among_its_words():
    line = "Invoice number: LT-2041 of 2 March 2026"
    block = Block(Kind.PARAGRAPH, line, 1, ((0, 0, round(pymupdf.get_text_length(line)), 12),))
    for text, (left, _, right, _) in estimated_words([block]):
        start = f" {line} ".index(f" {text} ")
        assert left < pymupdf.get_text_length(line[:start]) + pymupdf.get_text_length(text) / 2 < right
