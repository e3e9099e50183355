import pytest
from sqlalchemy import select, update

from dedup_assets.actions.purge import purge
from dedup_assets.records import Scope
from dedup_assets.reports.queries import daily
from dedup_assets.stages import pipeline
from dedup_assets.stages.extracted_structure import stage as extracted_structure
from dedup_assets.stages.normalised_text import stage as normalised_text
from dedup_assets.store import blobs
from dedup_assets.store.schema.intake import contents, structures, texts
from dedup_assets_tests.makers import archive, prose


@pytest.mark.parametrize("stage", [extracted_structure, normalised_text])
def test_what_is_purged_while_it_is_being_read_is_not_saved(harness, monkeypatch, stage):
    """`Corpus.add` does not hold the lock for which a purge waits."""
    monkeypatch.setattr(normalised_text.Normaliser, "text_unless_invoice", lambda *_: None)
    harness.list(harness.manifest([{"id": "a", "text": f"confidential {prose(1)}"}]))
    harness.put("box.zip", archive(inner=prose(2)))
    harness.list()
    real = stage.write_behind

    def purge_first(save, results, **options):
        results = list(results)
        monkeypatch.setattr(stage, "write_behind", real)
        purge(harness.home, owner="default")
        if stage is extracted_structure:  # the worker stores the archive's member only now
            harness.home.files.put("default", [prose(2).encode()])
        real(save, results, **options)

    monkeypatch.setattr(stage, "write_behind", purge_first)
    pipeline.process(harness.home)
    with harness.home.ledger.read() as connection:
        kept = [data for table in (structures, texts) for data in connection.scalars(select(table.c.data))]
    assert kept and not any(b"confidential" in blobs.unpack_bytes(data) for data in kept)
    assert harness.home.storage.find("files") == []


@pytest.mark.parametrize(("flags", "count"), [("needs_ocr", 0), ("ocr", 1), ("junk ocr partial", 1)])
def test_a_file_that_needs_ocr_is_not_counted_as_read_by_it(harness, flags, count):
    harness.put("a.txt", prose(1))
    harness.run()
    day = harness.delivery("a.txt").day
    with harness.home.ledger.write() as connection:
        connection.execute(update(contents).values(flags=flags))
        assert (
            daily.figures(connection, "extracted_structure", Scope(days=(day,)), ())[str(day)]["read_by_ocr"] == count
        )
