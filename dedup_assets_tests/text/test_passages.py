import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.boilerplate import body
from dedup_assets.text.normalise import normalise
from dedup_assets.text.passages.cutting import cut
from dedup_assets.text.passages.placing import placed_passages
from dedup_assets.text.passages.typography import without_typography
from dedup_assets_tests.makers import prose

PIECES = ["A word. ", "word ", "\n\n", "\n", "\t", " " * 70, "。", "漢字" * 20, "e\u0301" * 30, "x" * 130, "3.14", "? "]


def passages(text, limit=1_500):
    return [text[start:end] for start, end in cut(text, limit)]


def ideographs(count):
    chance = random.Random(1)
    return "".join(chr(chance.randrange(0x4E00, 0x9FFF)) for _ in range(count))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.integers(100, 400), st.booleans())
def test_nothing_is_missing_and_the_limit_holds(text, limit, all_headings):
    found = [text[start:end] for start, end in cut(text, limit, range(len(text)) if all_headings else ())]
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(each.strip() and len(each) <= limit and each[0] != "\u0301" for each in found)


def test_passages_end_at_sentences_and_rows():
    rows = "\n\n".join(f"Part {n}. Spare\t{n} left. Order more\t{n * 7}" for n in range(200))
    abbreviated = "Ask Dr. Lee or J. Smith, e.g. about No. 5 at 3.5 times the price! " * 100
    japanese = "。".join(ideographs(9_000)[at : at + 40] for at in range(0, 9_000, 40)) + "。"
    assert all(each.endswith(".") and 300 < len(each) < 1_000 for each in passages(prose(1, 3_000)))
    assert all(each.startswith("Part") and each[-1].isdigit() for each in passages(rows))
    assert all(each.endswith("price!") for each in passages(abbreviated))
    assert all(each.endswith("。") for each in passages(japanese))


def test_a_long_sentence_stays_whole_if_it_fits():
    long = "Then " + "it went on and " * 96 + "ended."
    assert passages(f"It began in a small way, as such things do, one day. {long}")[-1] == long


@pytest.mark.parametrize("text", [prose(2, 5_000), prose(2, 5_000).replace("\n\n", " ")], ids=["paragraphs", "one"])
def test_an_edit_moves_only_the_cuts_near_it(text):
    before, chance, changed = set(passages(text)), random.Random(3), []
    for seed in range(60):
        at, removed = chance.randrange(len(text)), chance.choice([0, 10, 300])
        after = set(passages(text[:at] + prose(seed + 10, chance.choice([1, 30])) + text[at + removed :]))
        assert all(abs(text.index(each) - at) < 3_000 for each in before - after)
        changed.append(len(before - after))
    assert len(before) > 40 and sum(changed) / len(changed) < 2.5


def test_a_text_without_ends_falls_into_step_again_after_an_edit():
    text = ideographs(30_000)
    assert len(set(passages(text)) - set(passages("新" * 333 + text))) <= 4


def test_rows_of_figures_fall_into_step_again_after_an_edit():
    rows = [f"{n * 7919 % 10_007}\tpaid\t{n}" for n in range(2_000)]
    assert len(set(passages("\n\n".join(rows))) - set(passages("\n\n".join(rows[7:])))) <= 3


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("2.1. The “key”\n\nIt’s here.", '2.1 The "key" It\'s here.', True),
        ("使用 shell 命令", "使用shell命令", True),
        ("A 5' pipe", 'A 5" pipe', False),
        ("Take 1.5. Then rest.", "Take 1.5 Then rest.", False),
        ("1 25", "12 5", False),
        ("a\t\t1", "a\t1", False),
        ("if a:\n  b\n  c", "if a:\n  b\nc", False),
    ],
)
def test_only_typography_is_ignored(first, second, same):
    assert (without_typography(first) == without_typography(second)) == same


def test_new_figures_move_no_cut():
    lines = [f"{sentence} of {{}} pounds." for sentence in prose(4, 2_000).replace("\n\n", " ").split(". ")]
    first, second = (passages(" ".join(lines).replace("{}", figure)) for figure in ("1200", "3475"))
    assert [each.replace("1200", "3475") for each in first] == second


@pytest.mark.parametrize("unit", ["a", "a ", ". ", "A. ", "a\t", "a\n", "a\n\n", "。", '."', " ", "\u0301"])
def test_time_grows_with_the_text(unit):
    def seconds(length):
        began = time.process_time()
        assert all(len(each) <= 1_500 for each in passages("A" + unit * (length // len(unit)) + "."))
        return time.process_time() - began

    assert seconds(80_000) < 16 * seconds(10_000) + 0.1


def test_a_passage_has_its_page_and_headings_and_never_ends_in_a_heading():
    blocks = [Block(Kind.NAVIGATION, "Part 2", 1)]
    for number in range(1, 9):
        path = ("Manual", f"Part {number}")
        blocks.append(Block(Kind.HEADING, path[-1], number, headings=path))
        blocks += [Block(Kind.PARAGRAPH, each, number, headings=path) for each in prose(number, 200).split("\n\n")]
    structure = Structure(media_type="application/pdf", blocks=blocks)
    placed = placed_passages(body(normalise(structure), {}), structure, 1_500)
    for text, page, headings in placed:
        assert text.removeprefix(f"Part {page}\n\n") in prose(page, 200)
        assert headings == ("Manual", f"Part {page}")
    assert sum(each.text.startswith("Part ") for each in placed) == 8 < len(placed)


def test_a_paragraph_that_runs_over_pages_gives_each_passage_its_own():
    pages = {number: prose(number, 300).replace("\n\n", "\n") for number in range(1, 6)}
    blocks = [Block(Kind.PARAGRAPH, text, number, continues=number > 1) for number, text in pages.items()]
    structure = Structure(media_type="application/pdf", blocks=blocks)
    placed = placed_passages(normalise(structure).text, structure, 1_500)
    assert all(each.text[:30] in pages[each.page].replace("\n", " ") for each in placed)
    assert {each.page for each in placed} == set(pages)
