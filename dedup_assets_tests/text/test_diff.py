import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.records import NormalisedText
from dedup_assets.text import alignment
from dedup_assets.text import diff as module
from dedup_assets.text.diff import DiffKind, diff
from dedup_assets_tests.makers import edited, prose

FOOTER = "Copyright Harbour Timber Ltd, England. All rights reserved."


def compare(left, right, model=()):
    return diff(NormalisedText(left), NormalisedText(right), dict.fromkeys(model, 9), dict.fromkeys(model, 9))


def spans(found, side, folded=(True, False)):
    rows = [row for section in found.sections if section.folded in folded for row in section.rows]
    return [span for row in rows for span in getattr(row, side)]


@pytest.mark.parametrize(
    ("left", "right", "summary"),
    [
        ("The rate rises to 4.25% on 1 May.", "The rate falls to 4.00% on 8 May.", "2 figures and 1 word"),
        ("Total 120.00", "Total -120.00", "1 figure"),
        ("It ends in 2026.", "It ends in 2026 or later.", "2 words"),
        ("Total $ 5", "Total € 5", "1 sign"),
        ("Rent\t\t500", "Rent\t500", "1 sign"),
        ("本公司同意支付500元。", "本公司不同意支付600元。", "1 figure and 1 word"),
        ("One text,\n\nbroken here.", "One\n\ntext, broken here.", ""),
        ("", "Two words", "2 words"),
        ("", "", ""),
    ],
)
def test_one_line_says_what_differs(left, right, summary):
    assert str(compare(left, right).in_body) == summary


def test_only_the_changed_paragraph_stays_open_and_its_figure_is_marked():
    found = compare(*(f"{prose(1)}\n\nThe fee is {fee} a year.\n\n{prose(2)}" for fee in (90, 95)))
    assert [section.folded for section in found.sections] == [True, False, True]
    assert spans(found, "right", [False]) == [
        (DiffKind.SAME, "The fee is "),
        (DiffKind.FIGURE, "95"),
        (DiffKind.SAME, " a year."),
    ]


def test_changed_boilerplate_is_folded_and_counted_apart():
    newer = FOOTER.replace("England", "Wales")
    found = compare(f"{prose(1)}\n\n{FOOTER}", f"{prose(1)}\n\n{newer}", model=[FOOTER, newer])
    assert (str(found.in_body), str(found.in_boilerplate), spans(found, "left", [False])) == ("", "1 word", [])


def test_a_footer_that_departs_from_the_usual_one_is_shown():
    found = compare(
        f"{prose(1)}\n\n{FOOTER} Account 11", f"{prose(1)}\n\n{FOOTER} Account 12", [f"{FOOTER} Account 11"]
    )
    assert (DiffKind.FIGURE, "12") in spans(found, "right", [False])


def test_long_texts_are_aligned_across_an_insertion_longer_than_the_window():
    start, end = prose(1, 6_000), prose(2, 6_000)
    found = compare(f"{start}\n\n{end}", f"{edited(start, 1, 10)}\n\n{prose(3, 5_000)}\n\n{end}")
    assert str(found.in_body) == "5,010 words"


def test_repetitive_texts_are_aligned_without_anchors():
    lines = ["Item at 0.00 each"] * 5_000
    other = [line.replace("0.00", "7.00") if at % 1_000 == 500 else line for at, line in enumerate(lines)]
    assert str(compare("\n\n".join(lines), "\n\n".join(other)).in_body) == "5 figures"


def test_texts_past_the_limit_are_cut_and_say_so(monkeypatch):
    monkeypatch.setattr(module, "MAX_CHARACTERS", 7)
    found = compare("one two three", "one six seven")
    assert (str(found.in_body), found.cut) == ("1 word", True)


TEXTS = st.lists(st.sampled_from(["a ", "b ", "c ", "12 ", ". ", "x\n\n", "字"]), max_size=90).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, TEXTS, TEXTS, st.sampled_from([8, 4_000]))
def test_rows_hold_all_of_both_texts_and_what_is_unmarked_is_equal(shared, one, other, window):
    def squeezed(pieces):
        return "".join("".join(pieces).split())

    left, right = one + shared, shared + other
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "WINDOW", window)
        found = compare(left, right)
    sides = spans(found, "left"), spans(found, "right")
    assert [squeezed(text for _, text in side) for side in sides] == [squeezed(left), squeezed(right)]
    assert len({squeezed(text for mark, text in side if mark == DiffKind.SAME) for side in sides}) == 1
