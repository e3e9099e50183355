"""The revision that gives published documents their digests, on both databases."""

import json

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory
from sqlalchemy import text

from dedup_assets.reports.changes import change_pages
from dedup_assets.stages import pipeline
from dedup_assets.store.versioning import MIGRATIONS
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose

FOOTER = "Copyright Harbour Timber Ltd"
CLAUSE = "Goods may be returned within 30 days, provided that they have not been cut or treated."
ADDED_SINCE = ("text_digest", "body_digest", "deliveries", "changed_deliveries")


@pytest.fixture
def harness(tmp_path, database_url):
    harness = Harness(tmp_path, database_url=database_url)
    yield harness
    harness.home.close()


def upgrade_from_0002(harness):
    """Rewrites what is published as format 0002 had it, and migrates it."""

    def older(published, **fields):
        kept = {name: value for name, value in json.loads(published).items() if name not in ADDED_SINCE}
        return json.dumps(kept | fields)

    with harness.home.ledger.write() as connection:
        query = "SELECT d.id, published, length, text_hash FROM documents d JOIN contents c ON c.id = d.content"
        for key, published, length, text_hash in connection.execute(text(query)).all():
            values = {"id": key, "old": older(published, reader="1", text=f"{length}:{bytes(text_hash)[:6].hex()}")}
            connection.execute(text("UPDATE documents SET published = :old WHERE id = :id"), values)
        for key, published in connection.execute(text("SELECT cursor, published FROM changes")).all():
            values = {"id": key, "old": older(published)}
            connection.execute(text("UPDATE changes SET published = :old WHERE cursor = :id"), values)
        with Operations.context(MigrationContext.configure(connection)):
            ScriptDirectory(MIGRATIONS).get_revision("0003").module.upgrade()
    harness.reopen()


@pytest.mark.parametrize(
    ("layout", "told"),
    [("{}", 0), (f"{{}}\n\n{FOOTER}", 0), (f"{CLAUSE}\n\n{{}}", 6), (f"{{}} {CLAUSE}", 6)],
    ids=["nothing cut", "furniture", "a paragraph", "a sentence"],
)
def test_only_a_body_that_comes_back_otherwise_is_reported(harness, layout, told):
    harness.run(harness.manifest([{"id": n, "text": layout.format(prose(n, 100))} for n in range(6)]))
    upgrade_from_0002(harness)
    with harness.home.ledger.write() as connection:
        connection.execute(text("UPDATE contents SET reader = 'newer', text_hash = sha256"))
        connection.execute(text("UPDATE documents SET dirty = true WHERE id % 2 = 0"))
    pipeline.process(harness.home, start="loaded_documents")
    changes = [each for page in change_pages(harness.home, 6) for each in page]
    assert [(each.kind, each.body_changed) for each in changes] == [("updated", True)] * told


def test_a_successor_of_a_body_that_was_cut_has_another_body(harness):
    for footer in (FOOTER, f"{FOOTER} 2026"):
        for number in range(6):
            harness.put(f"{number}.txt", f"{CLAUSE}\n\n{prose(number, 100)}\n\n{footer}")
        harness.run(harness.feed(mode="mirror"))
        if footer == FOOTER:
            upgrade_from_0002(harness)
    assert [each.body_changed for page in change_pages(harness.home) for each in page if each.supersedes] == [True] * 6


def test_a_consumer_that_lags_still_learns_all_sources(harness):
    for count in (1, 30):
        harness.run(harness.manifest([{"id": n, "text": prose(1)} for n in range(count)]))
    upgrade_from_0002(harness)
    [[change]] = change_pages(harness.home, 1)
    assert len(change.document.sources) == 30
