import csv
import io
import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dedup_assets.errors import FeedError, FetchError, UsageError
from dedup_assets.records import NO_OWNER

CLEAN = "location,owner,id,received,Category\nin/a.txt,Société Générale,1,2026-03-01,tax\nin/b.txt,,2,,\n"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(autouse=True)
def inbox(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("a")


def test_columns_become_an_item(manifest, tmp_path):
    feed = manifest(CLEAN)
    present, missing = feed.listing()
    assert (present.source_id, present.owner, present.day) == ("1", "Société Générale", date(2026, 3, 1))
    assert (present.location, present.metadata) == (str(tmp_path / "in/a.txt"), {"Category": "tax"})
    assert feed.read_later(present) == b"a"
    assert (missing.owner, missing.day, missing.stamp, missing.skip) == (NO_OWNER, None, None, None)
    with pytest.raises(FetchError, match="No such file"):
        feed.read(missing)


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",,\n", "\n,,,,\n")),
        *(title + CLEAN for title in ("Export of text files\n\n", "sep=,\n", "Location,Berlin\n", "Path: x\n")),
        CLEAN.replace("location,owner,id", "Path, OWNER ,ID"),
        CLEAN.replace("in/", ".\\in\\"),
        CLEAN.replace("in/b.txt,,2,,", '"in/b.txt" ,,2'),
        CLEAN.replace("é G", "e\u0301\xa0G"),
        f"```csv\n{CLEAN}```\n",
        CLEAN + CLEAN.splitlines()[0],
    ],
)
def test_a_manifest_as_people_save_it_reads_like_the_clean_one(manifest, saved):
    assert manifest(saved).items() == manifest(CLEAN).items()


def test_a_late_accent_and_a_huge_cell_are_read(manifest):
    (_, last) = manifest(f"text\n{'x' * 1_500_000}\nSeñor Muñoz\n".encode("cp1252")).listing()
    assert last.data.decode() == "Señor Muñoz"


def test_a_guessed_encoding_is_reported_and_can_be_set(manifest, caplog):
    content = "text\nGyőr\n".encode("cp1250")
    assert (manifest(content, options={"encoding": "cp1250"}).read().decode(), caplog.text) == ("Győr", "")
    manifest(content).items()
    assert "options.encoding" in caplog.text
    with pytest.raises(UsageError, match="unknown encoding"):
        manifest(content, options={"encoding": "ansi-ish"})


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeff{"text": "a"}\r\n\r\n{"text": "b"}',
        '{"text": "a"}\r{"text": "b"}\r',
        '# export\n{"text": "a"},\n{"Text": "b",}',
        '```json\n{"text": "a"}\n{"text": "b", "score": NaN}\n```',
    ],
)
def test_json_lines_as_people_save_them(manifest, saved):
    assert manifest(saved, "a.jsonl").items() == manifest(lines({"text": "a"}, {"text": "b"}), "a.jsonl").items()


def test_json_lines_and_parquet_read_like_csv(manifest, tmp_path):
    import pyarrow
    import pyarrow.parquet

    first = {"Path": "in/a.txt", "owner": "Société Générale", "id": 1.0, "received": "2026-03-01", "Category": "tax"}
    second = {"Path": "in/b.txt", "id": 2, "Category": float("nan")}
    expected = manifest(CLEAN).items()
    for content in (lines(second, first), lines(first, second).encode("utf-16"), json.dumps([first, second], indent=1)):
        assert manifest(content, "feed.jsonl").items() == expected
    table = pyarrow.Table.from_pylist(
        [first | {"received": datetime(2026, 3, 1, tzinfo=UTC)}, second | {"Category": None}]
    )
    pyarrow.parquet.write_table(table, stored := io.BytesIO())
    assert manifest(stored.getvalue(), "feed.parquet").items() == expected


def test_parquet_metadata_is_json(manifest):
    import pyarrow
    import pyarrow.parquet

    row = {"text": "x", "price": Decimal("1.50"), "on": date(2026, 3, 1), "raw": b"\xff", "scores": [float("inf")]}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), stored := io.BytesIO())
    (item,) = manifest(stored.getvalue()).listing()
    assert item.metadata == {"price": "1.50", "on": "2026-03-01", "raw": "/w==", "scores": [None]}


def test_inline_text_keeps_its_id_when_rows_move_and_can_be_fetched_later(manifest):
    rows = [{"text": "één"}, {"text": "two", "tag": 1}, {"text": "two", "tag": 2}]
    items = manifest(lines(*rows)).items()
    feed = manifest(lines(*reversed(rows)))
    assert feed.items() == items
    assert [feed.read_later(item) for item in items.values()] == ["één".encode(), b"two", b"two"]
    with pytest.raises(FetchError, match="no longer in the manifest"):
        manifest(lines({"text": "three"})).read_later(next(iter(items.values())))


def test_rows_that_share_an_id_are_all_listed(manifest):
    items = manifest("id,text\n7,a\n7,b\n7,b\n7,b\n").items()
    assert [item.data for item in items.values()] == [b"a", b"b", b"b", b"b"]
    assert items["7"].data == b"a"


def test_a_caption_beside_a_link_is_not_the_document_unless_the_feed_says_so(manifest, caplog):
    content = "url,text\nhttps://example.com/1.pdf,Annual report\n"
    (item,) = manifest(content).listing()
    assert (item.data, item.metadata) == (None, {"text": "Annual report"})
    assert "options.prefer" in caplog.text
    assert manifest(content, options={"prefer": "text"}).read() == b"Annual report"


def test_invoice_fields_alone_are_an_item(manifest):
    (item,) = manifest("Supplier,Number,Issued On,Total\nAcme,17,2026-03-01,12.50\n").listing()
    assert item.flags == ("fields_only",)
    assert item.data == b'{"issued_on":"2026-03-01","number":"17","supplier":"Acme","total":"12.50"}'


def test_only_a_real_sha256_is_passed_on(manifest):
    good, bad = manifest(f"text,SHA-256\na,sha256:{'AB' * 32}\nb,n/a\n").listing()
    assert (good.sha256, bad.sha256, bad.metadata) == ("ab" * 32, None, {"sha256": "n/a"})


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ('text,owner\na,x\n"open,x\nc,x\n', "Line 3 .* quote"),
        ('text,owner\na,x\n"open,x\n"c",x\n', "Line 3 .* quote"),
        ("text,owner\na,x\nb, slipped,x\nc,x\n", "Line 3 .* 3 cells under 2 columns"),
        ("text,owner\na,x\n,x\nc,x\n", "Line 3 .* neither a location nor text"),
        ('{"text": "a"}\n{"text": "cut\n{"text": "c"}', "Line 2 .* not one JSON object"),
        ('{"text": "a"}\n[1]\n{"text": "c"}', "Line 2 .* not a JSON object"),
        (b'{"text": "a"}\n{"text": "\xe9"}\n{"text": "c"}', "Line 2 .* not UTF-8"),
        ('{"text": "a"}\n{"path": "a\\u0000"}\n{"text": "c"}', "Line 2 .* neither a path nor a link"),
    ],
)
def test_a_bad_row_is_listed_and_stops_no_other(manifest, content, problem):
    first, bad, last = manifest(content).listing()
    assert (first.data, bad.skip[0], last.data) == (b"a", "bad_row", b"c")
    assert re.search(problem, bad.skip[1])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,customer\na,b\n", "no column is called location"),
        ('{"file": "a"}\n', "no column is called location"),
        ("<html><p>Please log in to see the text</p>", "no column is called location"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 and no more", "Parquet"),
    ],
)
def test_a_manifest_that_cannot_be_understood_names_file_and_cause(manifest, content, cause):
    with pytest.raises(UsageError, match=rf"feed\.csv: .*{cause}"):
        manifest(content).items()


def test_a_manifest_that_is_missing_or_being_written_is_no_complete_listing(manifest, tmp_path):
    feed = manifest(CLEAN)
    listing = feed.listing()
    next(listing)
    (tmp_path / "feed.csv").write_text(CLEAN * 2)
    with pytest.raises(FeedError, match="changed"):
        list(listing)
    (tmp_path / "feed.csv").unlink()
    with pytest.raises(FeedError, match="No such file"):
        feed.items()


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab,;"\n\r\té ').map("<{}>".format), min_size=1), st.sampled_from(",;\t"))
def test_any_text_comes_back_from_csv(manifest, texts, separator):
    csv.writer(written := io.StringIO(), delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert [item.data.decode() for item in manifest(written.getvalue()).listing()] == texts


def test_a_row_without_the_owner_that_another_spells_loosely_has_none(manifest):
    items = manifest(
        '{"id": "a", "text": "x"}\n{"id": "b", "text": "y", "Owner ": "acme"}\n', name="rows.jsonl"
    ).items()
    assert (items["a"].owner, items["b"].owner) == (NO_OWNER, "acme")
