import io
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from dedup_assets import Corpus, DedupError, Upload
from dedup_assets_tests.makers import edited, pdf, photo, prose, resaved


@pytest.fixture
def corpus(harness):
    with Corpus(settings=harness.home.settings) as corpus:
        yield corpus


def test_verdicts_name_the_document_the_proof_and_the_near_duplicates(corpus, harness):
    report = pdf(prose(1))
    first = corpus.add(harness.put("a.pdf", report), metadata={"from": "scanner"})
    later = [corpus.add(source) for source in (harness.inbox / "a.pdf", report, resaved(report))]
    assert (first.duplicate, first.proof) == (False, None)
    assert {(each.document_id, each.duplicate) for each in later} == {(first.document_id, True)}
    assert [each.proof for each in later] == ["same_bytes", "same_bytes", "same_text"]
    (near,) = corpus.add(edited(prose(1), 1, 3).encode()).near
    assert near.document_id == first.document_id and 0.8 < near.similarity < 1
    assert corpus.document(first.document_id).sources[0].metadata == {"from": "scanner"}
    assert corpus.original(first.document_id) == report
    assert not corpus.add(report, owner="globex").duplicate


def test_lookup_agrees_with_add_and_stores_nothing(corpus, harness):
    def captioned(seed, quality=92):
        return pdf(prose(2, 96), touch=lambda page: page.insert_image((60, 300, 540, 660), stream=photo(seed, quality)))

    corpus.add_many([prose(1).encode(), captioned(1)])
    asked = [prose(1).encode(), pdf(prose(1)), captioned(1, 60), captioned(2), edited(prose(1), 1, 3).encode(), b"new"]
    before = harness.deliveries(), harness.home.storage.find("files")
    foreseen = [corpus.lookup(each) for each in asked]
    assert (harness.deliveries(), harness.home.storage.find("files")) == before
    assert [each.proof for each in foreseen] == ["same_bytes", "same_text", "same_text", None, None, None]
    for looked, added in zip(foreseen, corpus.add_many(asked), strict=True):
        assert looked.proof == added.proof
        assert (looked.document_id == added.document_id) if looked.duplicate else (looked.near == added.near)


def test_add_many_answers_in_order_and_a_bad_source_stops_no_other(corpus, tmp_path):
    verdicts = corpus.add_many([b"one", tmp_path / "missing.pdf", b"one", Upload(b"one", owner=None)])
    assert [each.outcome for each in verdicts] == ["new", "failed", "duplicate", "new"]
    with pytest.raises(DedupError, match=r"missing\.pdf"):
        corpus.add(tmp_path / "missing.pdf")
    (tmp_path / "missing.pdf").write_bytes(pdf(prose(1)))
    assert corpus.add(tmp_path / "missing.pdf").outcome == "new"


def test_an_archive_answers_for_its_members(corpus):
    known = corpus.add(prose(1).encode())
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", prose(1))
        archive.writestr("b.txt", prose(2))
    verdict = corpus.add(buffer.getvalue())
    assert [verdict.outcome, *(each.outcome for each in verdict.parts)] == ["unpacked", "duplicate", "new"]
    assert verdict.parts[0].document_id == known.document_id


def test_force_adds_a_twin_once_and_a_deleted_document_blocks_nothing(corpus):
    first = corpus.add(b"paid").document_id
    forced = {corpus.add(b"paid", force=True).document_id for _ in range(2)}
    assert len(forced - {first}) == len(forced) == 1
    corpus.delete(first, *forced)
    again = corpus.add(b"paid")
    assert not again.duplicate
    assert corpus.restore(first) == again.document_id


def test_supersedes_reaches_consumers_in_one_load_and_can_be_repeated(corpus):
    old = corpus.add(prose(1).encode()).document_id
    (new,) = {corpus.add(prose(2).encode(), supersedes=old).document_id for _ in range(2)}
    assert [(each.kind, each.document_id, each.supersedes) for each in corpus.changes(1)] == [
        ("added", new, [old]),
        ("superseded", old, []),
    ]
    with pytest.raises(DedupError, match="another owner"):
        corpus.add(b"other", owner="globex", supersedes=new)


def test_metadata_is_updated_without_a_new_document(corpus):
    document_id = corpus.add(b"paid", metadata={"a": 1, "b": 2}).document_id
    corpus.update_metadata(document_id, {"b": None, "c": 3})
    assert corpus.document(document_id).sources[0].metadata == {"a": 1, "c": 3}
    assert [each.kind for each in corpus.changes()] == ["added", "sources_changed"]


def test_pages_are_full_and_hold_each_document_once_while_others_come_and_go(corpus):
    ids = [each.document_id for each in corpus.add_many(prose(i, 24).encode() for i in range(11))]
    corpus.add_many(f"{prose(i, 24)} ".encode() for i in range(11))
    corpus.delete(ids.pop(2))
    pages = []
    for page in corpus.pages("documents", size=4):
        pages.append([each.document_id for each in page])
        corpus.delete(page[0].document_id)
        corpus.add(prose(len(pages) + 100).encode())
    assert pages == [ids[:4], ids[4:8], ids[8:]]


def test_tables_explanations_and_stats(corpus):
    first, _ = corpus.add_many([b"paid", b"paid "], owner="acme")
    corpus.add(b"void", owner="globex")
    assert corpus.frame("documents", owner="acme").text.tolist() == ["paid"]
    assert corpus.table("deliveries").column("outcome").to_pylist() == ["new", "duplicate", "new"]
    assert corpus.table("blocks").column("text").to_pylist() == ["paid", "void"]
    assert [each.document_id for each in corpus.explain(b"paid ").documents] == [first.document_id]
    assert corpus.stats(owner="acme").attempts == 2


def test_threads_beside_a_pipeline_make_each_document_once(corpus, harness):
    for i in range(10):
        harness.put(f"{i}.txt", prose(i))
    with ThreadPoolExecutor(5) as threads:
        run = threads.submit(harness.run)
        verdicts = list(threads.map(lambda i: corpus.add((prose(i % 10) + " " * (i // 10)).encode()), range(40)))
        run.result()
    assert len({each.document_id for each in verdicts}) == len(harness.documents()) == 10
    assert [kind for kind, _ in harness.changes()].count("added") == 10


def test_signatures_are_datasketchs(corpus):
    one, other = (corpus.add(text.encode()).document_id for text in (prose(1), edited(prose(1), 1, 3)))
    assert 0.8 < corpus.signature(one).jaccard(corpus.signature(other)) <= 1


def test_a_plain_script_needs_no_dagster_no_main_guard_and_no_close(tmp_path):
    script = "import sys, dedup_assets; dedup_assets.Corpus(sys.argv[1]).add(b'paid'); print('dagster' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path], capture_output=True, text=True, timeout=120, check=True
    )
    assert (done.stdout, done.stderr) == ("False\n", "")


def test_an_owner_is_the_same_however_its_accents_are_composed(corpus, harness):
    composed, decomposed = "M\u00fcller AG", "Mu\u0308ller\u00a0AG"
    harness.put("a.txt", prose(1))
    harness.run(harness.feed(owner=decomposed))
    for owner in (composed, decomposed):
        assert corpus.lookup(prose(1).encode(), owner=owner).duplicate
        assert corpus.add(prose(1).encode(), owner=owner).duplicate
        assert [change.owner for change in corpus.changes(owner=owner)][:1] == [composed]


def test_a_misspelt_view_gives_no_changes(corpus):
    with pytest.raises(DedupError, match="no view 'payable'"):
        corpus.changes(view="payable")
