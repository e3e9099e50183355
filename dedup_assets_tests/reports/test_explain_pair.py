import pytest

from dedup_assets import Corpus, DedupError
from dedup_assets.reports.differences import MOST_DIFFERENCES
from dedup_assets_tests.makers import edited, html, pdf, photo, prose, resaved, scan
from dedup_assets_tests.review.client import Client
from dedup_assets_tests.review.samples import invoice

TEXT = prose(1, 96)


@pytest.fixture
def corpus(harness):
    with Corpus(settings=harness.home.settings) as corpus:
        yield corpus


def ticked(page):
    page.draw_polyline([(300, 400), (305, 408), (316, 392)])


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        (f"{TEXT}\n\nPay 90 now.", f"{TEXT}\n\nPay 60 now.", "text: “90” against “60”"),
        (html(TEXT, after="<p>Pay <b>90</b></p>"), html(TEXT, after="<p>Pay 90</p>"), "at “90”: bold"),
        (pdf(TEXT), pdf(TEXT, touch=ticked), "from the top: what is drawn"),
        (photo(1), photo(2), "proves nothing"),
        (scan(pdf(TEXT)), TEXT, "The text of the first file proves nothing"),
    ],
    ids=["a word", "a mark", "a drawing", "pictures", "a scan"],
)
def test_it_names_the_difference_and_its_place(corpus, first, second, said):
    found = corpus.explain(*(each.encode() if isinstance(each, str) else each for each in (first, second)))
    assert (found.verdict, found.proof) == ("They would be two documents.", None)
    assert any(said in str(each) for each in found.differences), found.differences


def test_it_names_only_the_first_few(corpus):
    assert len(corpus.explain(TEXT.encode(), edited(TEXT, 1, 30).encode()).differences) == MOST_DIFFERENCES


def test_a_changed_total_is_spelled_as_printed_and_each_changed_word_is_named_once(corpus):
    pair = (invoice("Larch Timber Ltd", "LT-2041", "2 March 2026", [("Boards", net)]) for net in (1070, 1120))
    said = [str(each) for each in corpus.explain(*pair).differences]
    assert "The total is 1,284.00 in one and 1,344.00 in the other." in said[0]
    assert sum("214.00" in each for each in said) == 1


def test_it_names_the_proof_and_stores_nothing(corpus, harness):
    found = corpus.explain(pdf(TEXT), resaved(pdf(TEXT)))
    assert (found.proof, found.differences, harness.deliveries()) == ("same_text", [], [])


def test_stored_files_go_by_name_or_id(corpus, harness):
    for name, text in {"a.txt": TEXT, "b.html": html(TEXT), "c.txt": edited(TEXT, 1, 1)}.items():
        harness.put(name, text)
    harness.run()
    assert corpus.explain("a.txt", "b.html").verdict.startswith(f"They are one document, {harness.id('a.txt')}, by")
    found = corpus.explain(harness.id("a.txt"), harness.id("c.txt"))
    assert (len(found.documents), len(found.differences)) == (2, 1)
    with pytest.raises(DedupError, match="no stored delivery"):
        corpus.explain("a.txt", "unknown.txt")


def test_copies_of_two_owners_are_said_to_be_apart_for_that(corpus):
    ids = [corpus.add(TEXT.encode(), owner=owner).document_id for owner in ("north", "south")]
    assert corpus.explain(*ids).verdict.endswith("they have different owners.")


def test_the_compare_page_shows_the_differences_as_text(harness):
    harness.put("a.txt", f"{TEXT}\n\nPay <b>90</b> now.")
    harness.put("b.txt", f"{TEXT}\n\nPay <b>60</b> now.")
    harness.run()
    with Client(harness.home) as client:
        page = client.open(f"/compare/{harness.id('a.txt')}/{harness.id('b.txt')}")
    assert (page.texts(".differences del"), page.texts(".differences ins")) == (["“<b>90</b>”"], ["“<b>60</b>”"])
