import bz2
import csv
import gzip
import io
import json
import lzma
import os
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dedup_assets import Corpus
from dedup_assets.actions import lifecycle
from dedup_assets.errors import DedupError, FeedError, UsageError
from dedup_assets.reports.datasets.rows import RowsQuery, chosen_rows
from dedup_assets.settings import Settings
from dedup_assets_tests.makers import edited, prose

QUICK = settings(
    derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def texts(*values):
    return lines(*({"id": number, "text": text} for number, text in enumerate(values, 1)))


def parquet(table):
    pq.write_table(table, written := io.BytesIO(), row_group_size=2)
    return written.getvalue()


def export(harness, file_format="jsonl", **query):
    with chosen_rows(harness.home, RowsQuery(**query)) as rows:
        rows.write(file_format, written := io.BytesIO())
    return written.getvalue(), rows.note()


@pytest.fixture
def dataset(tmp_path, opened):
    def write(content, name="rows", **options):
        (tmp_path / name).write_bytes(content)
        return opened(tmp_path / name, kind="dataset", options=options)

    return write


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize(
    "content",
    [
        lines({"key": 7, "body": " a", "url": "u"}, {"key": 8, "body": "b\nc"}),
        b'[{"key": 7, "body": " a", "url": "u"},\n {"key": 8.0, "body": "b\\nc"}]',
        b'Key,Body_,url\r\n7, a,u\r\n\r\n  \r\n8,"b\nc",\r\n',
        b'key\tbody\turl\n7\t a\tu\n8\t"b\nc"\t\n',
        parquet(pa.table({"key": [7, 8], "body": [" a", "b\nc"], "url": ["u", None]})),
    ],
    ids=["jsonl", "json", "csv", "tsv", "parquet"],
)
def test_every_format_and_packing_gives_the_same_items(dataset, content, pack):
    items = dataset(pack(content), text_column="body", id_column="key").listing()
    assert [(each.source_id, each.data, each.metadata) for each in items] == [
        ("7", b" a", {"url": "u"}),
        ("8", b"b\nc", {}),
    ]


def test_quotes_in_unquoted_tsv_and_a_text_like_the_header_are_kept(dataset):
    tsv = dataset(b'id\ttext\n1\t"Go," she said\n2\t"open\n3\tend\n')
    assert [each.data for each in tsv.listing()] == [b'"Go," she said', b'"open', b"end"]
    assert [each.data for each in dataset(b"text\ntext\na, b\n", "one.csv").listing()] == [b"text", b"a, b"]


@pytest.mark.parametrize("content", [b'{"a": 1, "body": "x"}\n', b"a;body\n1;x\n"])
def test_a_wrong_column_names_those_that_there_are(dataset, content):
    with pytest.raises(UsageError, match=r"rows: there is no column 'text': it has a, body; .* --text-column"):
        dataset(content).items()


@QUICK
@given(st.lists(st.tuples(st.sampled_from(["1", "1-2", "", None]), st.sampled_from(["a", "", None, 3, ["x"]]))))
def test_each_row_is_an_item_of_its_own(dataset, rows):
    items = list(dataset(lines({"text": "first"}, *({"id": key, "text": text} for key, text in rows))).listing())
    assert len({item.source_id for item in items}) == len(rows) + 1
    assert [item.skip[0] for item in items if item.data is None] == ["no_text" for _, text in rows if not text]


@QUICK
@given(st.sampled_from([gzip.compress, zstandard.compress]), st.sampled_from(["csv", "jsonl"]), st.floats(0.02, 0.999))
def test_a_cut_off_shard_fails_and_gives_no_part_of_a_text(dataset, pack, form, share):
    whole = [f"{number} {'words ' * 20}end" for number in range(2_000)]
    packed = pack(texts(*whole) if form == "jsonl" else "\n".join(["text", *whole]).encode())
    taken = []
    with pytest.raises(FeedError, match="rows: it is cut off"):
        taken.extend(item.data.decode() for item in dataset(packed[: int(len(packed) * share)]).listing())
    assert taken == whole[: len(taken)]
    assert taken or share < 0.5 or pack is not gzip.compress


@QUICK
@given(st.sampled_from([b"", b"text,id\n", b'{"text": "a"}\n', b"[{", b"PAR1", b"\x1f\x8b"]), st.binary(max_size=60))
def test_any_bytes_give_items_or_a_plain_error(dataset, start, rest):
    try:
        assert all(item.data or item.skip for item in dataset(start + rest, encoding="utf-8").listing())
    except DedupError as error:
        assert "rows: " in str(error)


def test_only_new_changed_and_failed_shards_are_read(harness, opened):
    harness.put("a.jsonl", texts("a"))
    harness.put("b.jsonl.gz", gzip.compress(texts("b"))[:-4])
    harness.put("c/d.csv", "text\nd\n")
    harness.put("README.md", "text")
    feed, listed = opened(harness.inbox, kind="dataset"), []
    with pytest.raises(FeedError, match=r"b\.jsonl\.gz"):
        listed.extend(item.data or item.skip[0] for item in feed.listing())
    assert listed == ["not_a_table", b"a", b"b", b"d"]
    harness.put("b.jsonl.gz", gzip.compress(texts("b")))
    harness.put("c/d.csv", "text\nd\ne\n")
    assert [item.data for item in feed.listing() if item.data] == [b"b", b"d", b"e"]
    assert [item.data for item in feed.listing() if item.data] == []


def test_a_row_that_is_nested_too_deeply_stops_no_other(dataset):
    deep = b'{"text": "a", "x": %s}\n' % (b"[" * 700 + b"]" * 700)
    assert [item.data or item.skip[0] for item in dataset(deep + texts("b")).listing()] == ["bad_row", b"b"]


def test_an_empty_shard_is_listed(dataset):
    assert [item.skip[0] for item in dataset(b"").listing()] == ["empty_shard"]


def test_a_glob_takes_any_name_and_follows_links(harness, opened, tmp_path):
    harness.put("x[1]/a/part-0", texts("a"))
    harness.put("x[1]/b/other.jsonl", texts("b"))
    (tmp_path / "blob").write_bytes(texts("c"))
    os.symlink(tmp_path / "blob", harness.inbox / "x[1]/b/part-1")  # noqa: PTH211
    items = opened(harness.inbox / "x[1]/**/part-*", kind="dataset", owner_pattern="{owner}/**").listing()
    assert [(item.owner, item.shard, item.data) for item in items] == [("a", "a/part-0", b"a"), ("b", "b/part-1", b"c")]
    with pytest.raises(FeedError, match="no file matches"):
        opened(harness.inbox / "*.csv", kind="dataset").items()


def test_remote_shards_are_downloaded_once_and_within_the_limit(web, opened):
    link = web.serve("/rows.jsonl.gz", gzip.compress(texts("a" * 5_000)))
    feed = opened(f"{link}?token=hush", kind="dataset")
    assert ["hush" in item.location for item in feed.listing()] == [False]
    assert (feed.items(), [request.status for request in web.requests]) == ({}, [200, 304])
    with pytest.raises(FeedError, match="fetch_size"):
        opened(link, kind="dataset", settings={"limits": {"fetch_size": 1_000}}).items()


def test_a_glob_in_a_bucket(opened):
    import fsspec

    fsspec.filesystem("memory").pipe(
        {"/set/a.jsonl": texts("a"), "/set/b.csv": b"text\nb", "/set/c/d.jsonl": texts("d")}
    )
    assert [item.data for item in opened("memory://set/*.jsonl", kind="dataset").listing()] == [b"a"]
    assert [item.data for item in opened("memory://set", kind="dataset").listing()] == [b"a", b"b", b"d"]


def test_rows_come_back_as_written_each_once_and_no_other_column_decides(harness, web):
    bill = {"supplier": "Acme", "number": "17", "issued_on": "2026-03-01", "total": "9.50", "currency": "EUR"}
    first = [
        b'{"id": 1, "text": "one", "owner": "a", "score": 1.10, "big": 123456789012345678901234567890}\n',
        lines({"id": 1, "text": "two", "url": web.serve("/a", b"page"), "received": "never", **bill}),
        lines({"id": 2, "text": None}),
    ]
    second = [lines({"id": 1, "text": "three", **bill}), lines({"id": 2, "text": "one", "owner": "b"}), b"{cut\n"]
    harness.put("a.jsonl", b"".join(first))
    harness.put("b.jsonl.zst", zstandard.compress(b"".join(second)))
    harness.run(harness.feed(kind="dataset"))
    assert [(each.text, each.flags, each.invoice) for each in harness.documents()] == [
        (text, [], None) for text in ("one", "two", "three")
    ]
    assert (len(harness.deliveries()), web.requests) == (6, [])
    note = "2 of 6 rows left out (1 duplicate, 1 unreadable); 1 without a text to compare kept"
    assert export(harness) == (b"".join([*first, second[0]]), note)

    lifecycle.delete(harness.home, [harness.documents()[0].document_id])
    assert export(harness)[0] == b"".join([*first[1:], second[0]])
    harness.put("a.jsonl", texts("other"))
    with pytest.raises(DedupError, match=r"a\.jsonl has rows that no run has taken"):
        export(harness)


def test_a_shard_that_has_gone_is_missed(harness, caplog):
    first, second = harness.put("a.jsonl", texts("a")), harness.put("b.jsonl", texts("b"))
    harness.run(harness.feed(kind="dataset"), baseline=True)
    assert len(harness.documents()) == 2
    first.unlink()
    assert (export(harness)[0], "1 shard has gone" in caplog.text) == (texts("b"), True)
    second.unlink()
    with pytest.raises(DedupError, match="put these back"):
        export(harness)


def test_a_group_keeps_one_of_the_data_sets_own_rows(harness, tmp_path):
    harness.put("earlier.txt", prose(1))
    harness.run()
    values = [edited(prose(1), 1, 3), prose(2), edited(prose(1), 2, 3) + " And more."]
    (tmp_path / "rows").write_bytes(texts(*values))
    harness.run(harness.feed(tmp_path / "rows", kind="dataset"))
    for keep, kept in (("earliest", [1, 2]), ("newest", [2, 3])):
        written, note = export(harness, one_per_group=True, keep=keep)
        assert [json.loads(line)["id"] for line in written.splitlines()] == kept
        assert note == "1 of 3 rows left out (1 near another)"


def test_parquet_keeps_its_schema_and_values(tmp_path, database_url):
    table = pa.table(
        {
            "body": pa.array(["a", "b", "a", "c"], pa.large_string()),
            "small": pa.array([1, None, 3, 4], pa.int8()),
            "at": pa.array([1, 2, 3, 4], pa.timestamp("ns", "UTC")),
            "price": [Decimal("1.10")] * 4,
            "raw": [b"\xff"] * 4,
            "kind": pa.array("xyxy").dictionary_encode(),
            "nested": [[{"day": date(2020, 1, 1)}]] * 4,
        },
        metadata={"made by": "a test"},
    )
    (path := tmp_path / "rows.parquet").write_bytes(parquet(table))
    with Corpus(settings=Settings(home=tmp_path / "home", database_url=database_url)) as corpus:
        assert corpus.add_dataset(path, text_column="body").outcomes == {"new": 3, "duplicate": 1}
        assert "4 rows delivered: 1 duplicate, 3 new" in corpus.explain(path).verdict
        rows = corpus.rows(path)
    assert rows.schema.equals(pq.read_schema(path), check_metadata=True)
    assert rows.to_pylist() == table.take([0, 1, 3]).to_pylist()


def test_shards_of_different_formats_share_one_table(harness, caplog):
    moment = datetime(2020, 1, 1, tzinfo=UTC)
    harness.put("a.jsonl", lines({"text": "=a", "n": 1, "any": 1, "none": {}}, {"text": "b", "any": "1", "l": [1]}))
    harness.put("b.parquet", parquet(pa.table({"text": ["c"], "n": pa.array([2], pa.int8()), "at": [moment]})))
    harness.run(harness.feed(kind="dataset"))
    assert pq.read_table(io.BytesIO(export(harness, "parquet")[0])).to_pydict() == {
        "text": ["=a", "b", "c"],
        "n": [1, None, 2],
        "any": ["1", '"1"', None],
        "none": ["{}", None, None],
        "l": [None, [1], None],
        "at": [None, None, moment],
    }
    assert "JSON text, as no one type holds their values: any, none" in caplog.text
    assert list(csv.reader(io.StringIO(export(harness, "csv")[0].decode()))) == [
        ["text", "n", "any", "none", "l", "at"],
        ["=a", "1", "1", "{}", "", ""],
        ["b", "", "1", "", "[1]", ""],
        ["c", "2", "", "", "", "2020-01-01T00:00:00Z"],
    ]


def test_a_mirror_retires_rows_that_have_gone_and_none_of_a_shard_that_it_did_not_read(harness):
    def live():
        harness.run(feed, **intent)
        return sorted(each.text for each in harness.documents())

    feed, intent = harness.feed(kind="dataset", mode="mirror", max_retired_share=0.3), {}
    harness.put("a#.jsonl", lines({"id": "1", "text": "a"}, {"id": "#2", "text": "b"}))
    harness.put("b.jsonl", texts("c", "d", "e"))
    assert live() == [*"abcde"]
    for broken, cause in ((gzip.compress(texts("c"))[:-4], "cut off"), (b"", "empty")):
        harness.put("b.jsonl", broken)
        assert (live(), cause in str(harness.listings[0].problem)) == ([*"abcde"], True)
    harness.put("b.jsonl", texts("c"))
    for _ in range(2):
        assert (live(), "max_retired_share" in str(harness.listings[0].problem)) == ([*"abcde"], True)
    intent = {"confirm_retirement": True}
    assert live() == [*"abc"]
    intent = {}
    harness.put("b.jsonl", texts("f"))
    assert (live(), harness.listings[0].counts["listed"]) == ([*"abf"], 1)
    assert (live(), harness.listings[0].counts["listed"]) == ([*"abf"], 0)
