"""A Dagster project of one's own: the pipeline under a key prefix, and a full-text index downstream of it.

dagster dev -f examples/search_index/definitions.py
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing

import dagster as dg

from dedup_assets import Corpus, build_definitions
from dedup_assets.reports.changes import Change
from dedup_assets.settings import load_settings

settings = load_settings()
INDEX = settings.home / "search.sqlite"

TABLES = """
CREATE TABLE IF NOT EXISTS progress (cursor INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, document_id TEXT UNIQUE, owner TEXT, group_id TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS bodies USING fts5(body);
"""


@dg.asset(
    deps=[dg.AssetKey(["inbox", "loaded_documents"])],
    automation_condition=dg.AutomationCondition.any_deps_updated().since_last_handled()
    & ~dg.AutomationCondition.in_progress(),
)
def search_index() -> dg.MaterializeResult:
    """One row per live document. It follows the changes by cursor, not by day, so a day's second run costs nothing."""
    with Corpus(settings=settings) as corpus, closing(sqlite3.connect(INDEX, timeout=600)) as index:
        index.executescript(TABLES)
        # The cursor is committed with the rows, so each change counts once, whatever is killed or runs beside this.
        with index:
            index.execute("BEGIN IMMEDIATE")
            (cursor,) = index.execute("SELECT coalesce(max(cursor), 0) FROM progress").fetchone()
            handled = apply(index, corpus.changes(after=cursor))
    return dg.MaterializeResult(metadata={"changes": handled})


def apply(index: sqlite3.Connection, changes: Iterable[Change]) -> int:
    handled = 0
    for change in changes:
        document = change.document
        if document is None or document.state != "live":
            gone = index.execute("DELETE FROM documents WHERE document_id = ? RETURNING id", [change.document_id])
            index.executemany("DELETE FROM bodies WHERE rowid = ?", gone.fetchall())
        else:
            (row,) = index.execute(
                "INSERT INTO documents (document_id, owner, group_id) VALUES (?, ?, ?) "
                "ON CONFLICT (document_id) DO UPDATE SET group_id = excluded.group_id RETURNING id",
                [document.document_id, document.owner, document.group_id],
            ).fetchone()
            # This is the step that would be costly with embeddings. A new source or group does not repeat it.
            if change.body_changed or change.kind == "added":
                index.execute("REPLACE INTO bodies (rowid, body) VALUES (?, ?)", [row, document.body])
        index.execute("REPLACE INTO progress (rowid, cursor) VALUES (1, ?)", [change.cursor])
        handled += 1
    return handled


def search(words: str, owner: str = "default") -> list[str]:
    """The ids of one owner's documents that hold this phrase, the best first."""
    phrase = '"' + words.replace('"', '""') + '"'
    query = (
        "SELECT document_id FROM bodies JOIN documents ON documents.id = bodies.rowid "
        "WHERE bodies MATCH ? AND owner = ? ORDER BY rank"
    )
    with closing(sqlite3.connect(INDEX)) as index:
        return [document_id for (document_id,) in index.execute(query, [phrase, owner])]


follow = dg.AutomationConditionSensorDefinition(
    "follow_changes", target=[search_index], default_status=dg.DefaultSensorStatus.RUNNING
)

defs = dg.Definitions.merge(
    build_definitions(settings, key_prefix="inbox"),
    dg.Definitions(assets=[search_index], sensors=[follow], executor=dg.in_process_executor),
)
