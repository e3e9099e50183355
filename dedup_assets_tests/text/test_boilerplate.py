import pytest

from dedup_assets.records import NormalisedText
from dedup_assets.text.boilerplate import body, fingerprint_text
from dedup_assets.text.boilerplate_learning import SampledDocument, learn_model
from dedup_assets_tests.makers import edited, prose

FOOTER = "Copyright Harbour Timber Ltd"
FRAME = prose("frame", 1_000)


def learned(texts, **options):
    return learn_model([SampledDocument(text.split("\n\n"), **options) for text in texts], {})


def test_a_frame_far_larger_than_its_pages_is_learned():
    model = learned(f"{FRAME}\n\n{prose(n, 100)}" for n in range(10))
    assert model == dict.fromkeys(FRAME.split("\n\n"), 10)


def test_web_pages_need_less_text_of_their_own():
    pages = [f"{prose('menu', 300)}\n\n{prose(n, 40)}" for n in range(10)]
    assert learned(pages, web_page=True)
    assert not learned(pages)


def test_four_documents_teach_nothing():
    assert not learned(f"{prose(n)}\n\n{FOOTER}" for n in range(4))


@pytest.mark.parametrize(
    "revise",
    [
        lambda n: f"{FRAME}\n\n{prose(n, 24)}",
        lambda n: edited(FRAME, n, 2),
        lambda n: edited(FRAME, n, 25),
        lambda n: f"Dear customer {n}, of {n * 7} Mill Lane\n\n{prose('letter', 100)}",
    ],
    ids=["riders", "few edits", "many edits", "form letters"],
)
def test_revisions_are_not_boilerplate(revise):
    assert not learned([*map(revise, range(60)), *(prose(("other", n)) for n in range(20))])


def test_the_footer_of_much_revised_pages_is_learned_and_their_text_is_not():
    assert set(learned(f"{edited(prose(n % 8), n, 1)}\n\n{FOOTER}" for n in range(80))) == {FOOTER}


def test_alternatives_and_figures_stay():
    verdicts = ("Your claim is approved.", "Your claim is rejected.")
    assert not learned(f"{prose(n)}\n\n{verdicts[n % 2]}\n\n1,000.00" for n in range(40))


def test_each_site_in_a_mixed_source_is_learned():
    model = learned(f"{prose(n)}\n\n{prose(('site', n % 10), 36)}" for n in range(100))
    assert set(model) == {paragraph for site in range(10) for paragraph in prose(("site", site), 36).split("\n\n")}


def test_a_new_footer_is_seen_among_many_older_pages():
    sample = [SampledDocument([prose(n, 48), FOOTER if n < 6 else "Old footer"], new=n < 6) for n in range(100)]
    assert learn_model(sample, {"Old footer": 94}) == {FOOTER: 6}


def test_a_fingerprint_loses_furniture_and_edges_but_keeps_short_inner_paragraphs():
    own = f"{prose(1, 20)}\n\nNotes\n\n{prose(2, 20)}"
    text = NormalisedText(f"Menu\n\nDear customer\n\n{own}\n\n{FOOTER}", furniture=[0])
    model = {"Dear customer": 9, "Notes": 9, FOOTER: 9}
    assert fingerprint_text(text, model) == own
    assert body(text, model) == f"Dear customer\n\n{own}"


def test_too_little_left_is_compared_whole_and_nothing_left_keeps_its_body():
    model = dict.fromkeys(FRAME.split("\n\n"), 9)
    assert fingerprint_text(NormalisedText(f"{FRAME}\n\nSigned"), model) == f"{FRAME}\n\nSigned"
    assert body(NormalisedText(FOOTER), {FOOTER: 9}) == FOOTER


def test_long_documents_are_read_at_their_ends_and_web_pages_whole():
    def lines(number):
        return [prose((number, at), 5) for at in range(400)]

    texts = ["\n\n".join([*lines(n), "Middle", *lines(n + 10), FOOTER]) for n in range(5)]
    assert set(learned(texts)) == {FOOTER}
    assert set(learned(texts, web_page=True)) == {"Middle", FOOTER}


@pytest.mark.parametrize(
    "framed",
    [
        lambda own, n: f"{own} {FRAME}".replace("\n\n", " "),
        lambda own, n: f"{own}\n\n{FRAME}".replace(".\n\n", f". {n}\n\n"),
    ],
    ids=["one paragraph", "a number in each paragraph"],
)
def test_a_frame_whose_paragraphs_differ_is_learned_by_sentence(framed):
    texts = [framed(prose(n, 120), n) for n in range(10)]
    assert body(NormalisedText(texts[0]), learned(texts)) == texts[0]
    left = fingerprint_text(NormalisedText(texts[0]), learned(texts))
    assert left.startswith(prose(0, 120)[:40])
    assert len(left) < len(texts[0]) / 4


def test_a_web_page_may_be_a_small_share_of_its_frame():
    assert learned((f"{FRAME}\n\n{prose(n, 36)}" for n in range(10)), web_page=True)
