"""Files of very many parts. Whatever is held at once is made small here, so that small files stand for large ones."""

import hashlib
import random
import tracemalloc
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets import formats
from dedup_assets.formats import model_builder
from dedup_assets.formats.model import MarkSpan
from dedup_assets.formats.text import xml as xml_format
from dedup_assets.proofs import ComparedFile, model_diff
from dedup_assets.proofs.same_text import SameText
from dedup_assets.store import blobs, packed_blocks, packed_lists
from dedup_assets.store.packed_blocks import PackedBlocks, collect_blocks
from dedup_assets.store.packed_lists import GrowingList, PackedList
from dedup_assets.text import boilerplate, long_texts, xml
from dedup_assets.text.markdown.body_blocks import body_blocks
from dedup_assets.text.markdown.rendering import to_markdown
from dedup_assets.text.normalise import normalise
from dedup_assets.text.passages import cutting
from dedup_assets.text.passages.placing import placed_passages
from dedup_assets_tests.large_files import KINDS, large_file, resaved, unpacked_size

OPTIONS = formats.ReadOptions(encoding="utf-8")
MODEL = {"A paragraph that its source repeats.": 5}


def hold_at_once(patch, items):
    for target, name in (
        (packed_lists, "CHUNK"),
        (packed_blocks, "CHUNK"),
        (PackedList, "most_unpacked"),
        (PackedBlocks, "most_unpacked"),
        (model_builder, "_PACK_EVERY"),
        (model_diff, "_WORDS_ALIGNED"),
        (long_texts, "_PIECES_AT_ONCE"),
        (xml_format, "_LINES_AT_ONCE"),
        (cutting, "_SORTED_AT_ONCE"),
    ):
        patch.setattr(target, name, items)
    patch.setattr(long_texts, "_CHARACTERS_AT_ONCE", 10 * items)
    patch.setattr(xml, "_BYTES_AT_ONCE", 10 * items)
    patch.setattr("dedup_assets.text.normalise._MOST_PIECES", items)


def pipeline(data):
    """Yields the result of each step that is taken on one document."""
    structure = formats.read(data, OPTIONS)
    assert not structure.problem
    text = normalise(structure)
    yield text.text_hash, blobs.pack(structure)
    yield boilerplate.body(text, MODEL) + boilerplate.fingerprint_text(text, MODEL)
    yield placed_passages(text.text, structure, 2_000)
    yield to_markdown(collect_blocks(body_blocks(structure, text, {})))
    del structure, text
    yield SameText().fingerprint(ComparedFile(data, OPTIONS))


def differences(first, second):
    found = SameText().differences(ComparedFile(first, OPTIONS), ComparedFile(second, OPTIONS))
    return list(islice(found, 3))


@pytest.mark.parametrize("name", [name for name in KINDS if name != "table.html"])
def test_a_file_takes_at_most_ten_times_its_size(name, monkeypatch):
    hold_at_once(monkeypatch, 100)
    list(pipeline(large_file(name, 2_000)))
    # The smaller file has the compressor's fixed costs too.
    small, large = large_file(name, 35_000), large_file(name, 140_000)
    peaks = []
    for each in (small, large):
        tracemalloc.start()
        try:
            assert all(map(bool, pipeline(each)))
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert peaks[1] - peaks[0] < 10 * (unpacked_size(large) - unpacked_size(small))


@pytest.mark.parametrize("name", KINDS)
def test_results_do_not_depend_on_how_much_is_held_at_once(name, monkeypatch):
    data = large_file(name, 2_000)
    others = [resaved(data), large_file(name, 2_000, seed=2)]

    def results():
        first, *later = pipeline(data)
        return first[0], blobs.unpack_bytes(first[1]), later, [differences(data, each) for each in others]

    monkeypatch.setattr(model_diff, "_WORDS_ALIGNED", 5)
    expected = results()
    assert [bool(each) for each in expected[-1]] == [False, True]
    hold_at_once(monkeypatch, 5)
    assert results() == expected


def test_a_fingerprint_is_the_digest_of_the_whole_model_as_earlier_releases_wrote_it():
    file = ComparedFile(large_file("table.md", 2_000), OPTIONS)
    model = file.model
    parts = model.family, model.text, dict(model.indents), model.tables, [], sorted(model.marks.items())
    assert SameText().fingerprint(file) == hashlib.sha256(repr((*parts, sorted(model.styles), [])).encode()).digest()


def test_one_changed_cell_is_found_at_the_end_of_a_packed_table(monkeypatch):
    hold_at_once(monkeypatch, 7)
    data = large_file("table.csv", 2_000)
    last = f"row {len(data.splitlines()) + 1}, column 2"
    for one, other, what in ((b"a,b", b"a,c", "text"), (b"a,b", b"a,,b", "table cell")):
        (found,) = differences(data + one, data + other)
        assert (found.what, found.place.partition(", at")[0]) == (what, last)


XML_PIECES = ["<a>", "</a>", "<b x='p:y'/>", "<c>t</c>", "<!--n-->", "<?p q?>", "&e;", "é", "\n ", "<![CDATA[<]]>"]


@pytest.mark.parametrize("seed", range(40))
def test_xml_in_pieces_is_read_as_it_is_whole(seed, monkeypatch):
    chance = random.Random(seed)
    body = "".join(chance.choices(XML_PIECES, [1, 0, *[2] * 8], k=40))
    closing = "</a>tail" * (body.count("<a>") + chance.choice([0, 0, 0, 0, -1, 1]))
    data = f'<!DOCTYPE r [<!ENTITY e "<i/>">]><r xmlns:p="urn:p">{body}{closing}</r><!--end-->'.encode()

    def results():
        model = formats.read_model(data, OPTIONS)
        return list(formats.read(data, OPTIONS).blocks), model.text, model.remainder

    expected = results()
    hold_at_once(monkeypatch, chance.randint(1, 4))
    assert results() == expected


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab \n\r\t", max_size=60))
def test_a_long_text_is_split_as_a_short_one(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_texts, "_CHARACTERS_AT_ONCE", 3)
        assert list(long_texts.words_of(text)) == text.split()
        assert list(long_texts.lines_of(text)) == text.splitlines()
        assert list(long_texts.paragraphs_of(text)) == text.split("\n\n")


@pytest.mark.parametrize("make", [int, lambda n: (n, n / 2 if n % 5 else n), lambda n: MarkSpan(-n, n**20, (1.0, n))])
def test_a_packed_list_gives_back_the_very_values(make, monkeypatch):
    hold_at_once(monkeypatch, 4)
    items, growing = list(map(make, range(30))), GrowingList()
    for item in items:
        growing.append(item)
        growing.pack()
    packed = growing.finish()
    assert isinstance(packed, PackedList) and repr(packed) == repr(items)
    assert packed == items == PackedList.collect(items) and packed != [*items[:-1], make(99)]
