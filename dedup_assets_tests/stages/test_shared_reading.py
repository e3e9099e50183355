"""A file that is read in parts gives what it gives in one process. A digest of the pixels stands in for OCR."""

import io
import os
import pickle
import random
import time
import zlib

import pymupdf
import pytest
from PIL import Image

from dedup_assets import Corpus, formats
from dedup_assets.formats import parts
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image import ocr
from dedup_assets.formats.pdf import scans
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.reports.lookup import unstored_file
from dedup_assets.settings import ReadingSettings
from dedup_assets.stages.extracted_structure.reading import SharedReader
from dedup_assets.workers import Split
from dedup_assets_tests.makers import photo, prose
from dedup_assets_tests.workers.hazards import eventually


def read_pixels(picture, page, _scale, _languages=()):
    blocks = [Block(Kind.PARAGRAPH, f"Seen {zlib.crc32(picture.tobytes())}", page, ((9, 9, 90, 20),), confidences=(1,))]
    return ocr.OcrPage(blocks, picture.size)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(ocr, "read_picture", read_pixels)
    monkeypatch.setattr(scans, "DPI", 100)


def mixed_pdf(rng, kinds, **save):
    document = pymupdf.open()
    for kind in kinds:
        page = document.new_page(width=300, height=300)
        if kind == "scan":
            page.insert_image(page.rect, stream=photo(rng.randrange(3)), keep_proportion=False)
        elif kind != "blank":
            page.insert_text((20, 30), f"Chapter {rng.randrange(9)}", fontsize=14, fontname="hebo")
            page.insert_textbox((20, 40, 280, 290), prose(rng.randrange(99), 60), fontsize=8)
        if kind == "noted":
            page.add_text_annot((50, 50), "A remark")
            page.add_file_annot((80, 80), b"<note>%d</note>" % rng.randrange(9), "note.xml")
        page.set_rotation(rng.choice([0, 0, 90, 180]))
    return document.tobytes(deflate=True, no_new_id=True, **save)


def tiff(rng, pages):
    first, *rest = (Image.open(io.BytesIO(photo(page))).convert(rng.choice(["1", "L", "RGB"])) for page in range(pages))
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=rest, compression="tiff_deflate")
    return file.getvalue()


def damaged(rng, data):
    at = rng.randrange(len(data) // 20, len(data) // 2)
    return data[:at] + bytes(60) + data[at + 60 :]


def in_parts(harness, data, options, **how):
    """The structure, and how many parts it took. They are read last first, and all that travels is pickled."""
    file = unstored_file(harness.home, data)
    file.options, count = options, 0
    result = SharedReader(structure_alone, 3, **how)(file)
    while isinstance(result, Split):
        split, count = pickle.loads(pickle.dumps(result)), count + len(result.parts)
        result = split.join([part() for part in reversed(split.parts)][::-1])
    return result, count


def structure_alone(_file, structure, _seconds):
    return structure


@pytest.mark.parametrize("seed", range(12))
def test_parts_give_the_same_structure(harness, monkeypatch, seed):
    monkeypatch.setattr(parts, "_PART_SECONDS", 0.001)
    rng = random.Random(seed)
    locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_128, "user_pw": "key"} if seed % 8 == 0 else {}
    kinds = rng.choices(["text", "noted", "scan", "blank"], k=7)
    data = tiff(rng, 4) if seed % 4 == 3 else mixed_pdf(rng, kinds, **locked)
    options = ReadOptions(reading=ReadingSettings(ocr=seed % 5 > 0), passwords=("wrong", "key"))
    structure, count = in_parts(harness, data, options)
    assert structure == formats.read(data, options)
    assert count > 3 and "damaged" not in structure.flags
    broken = damaged(rng, data)
    assert in_parts(harness, broken, options)[0] == formats.read(broken, options)


def test_only_what_pays_is_shared(harness):
    rng = random.Random(0)
    short, long = mixed_pdf(rng, ["text"] * 9), mixed_pdf(rng, ["blank"] * 300)
    scan, busy = mixed_pdf(rng, ["scan"] * 3), {"last": frozenset()}
    assert in_parts(harness, short, ReadOptions())[1] == in_parts(harness, long, ReadOptions(), **busy)[1] == 0
    assert in_parts(harness, long, ReadOptions())[1] == 4
    assert in_parts(harness, scan, ReadOptions(), **busy)[1] == 3


def test_a_page_that_breaks_the_reader_flags_the_file_as_in_one_process(harness, monkeypatch):
    monkeypatch.setattr(ocr, "read_picture", lambda picture, page, *_: read_pixels(picture, page, 1 / (page - 2)))
    data = tiff(random.Random(0), 3)
    structure, _ = in_parts(harness, data, ReadOptions())
    assert structure == formats.read(data, ReadOptions())
    assert structure.flags == ["unreadable", "damaged"]


class Wrapped:
    """A format of one's own that hands other bytes to a built-in one."""

    version = "1"

    def recognises(self, data):
        return data.startswith(b"wrapped")

    def read(self, data, options) -> Structure:
        return formats.read(data.removeprefix(b"wrapped"), options)


def test_a_users_format_is_read_whole(harness):
    options = ReadOptions(reading=ReadingSettings(formats=(f"{__name__}:Wrapped",)))
    structure, count = in_parts(harness, b"wrapped" + tiff(random.Random(0), 2), options)
    assert (structure.ocr_pages, count) == ([1, 2], 0)


def test_one_added_scan_is_read_by_both_workers_at_once_and_all_their_time_counts(harness, tmp_path, monkeypatch):
    def meet(picture, page, scale, _languages):
        (tmp_path / f"{os.getpid()}.pid").touch()
        eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 2, seconds=30)
        began = time.process_time()
        while time.process_time() < began + 0.1:
            pass
        return read_pixels(picture, page, scale)

    monkeypatch.setattr(ocr, "read_picture", meet)
    with Corpus(settings=harness.home.settings) as corpus:
        corpus.add(mixed_pdf(random.Random(0), ["scan"] * 4), name="scan.pdf")
    (document,) = harness.documents()
    assert document.text.count("Seen") == 4
    with harness.home.ledger.read() as connection:
        assert connection.exec_driver_sql("SELECT seconds FROM contents").scalar() > 0.4
