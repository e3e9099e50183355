"""Drives the stages on a home of its own, without Dagster, and looks results up by source id."""

import csv
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from dedup_assets.checks import CHECKS, DEEP_CHECKS
from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.reports import entities, tables
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries import stage as deliveries
from dedup_assets.stages.deliveries.recording import Intent
from dedup_assets.store import views as stored
from dedup_assets.store.ledger import FILE_NAME, Ledger
from dedup_assets.store.publishing import outbox


def blocking_failures(home, deep=False):
    """The results that would fail `dedup-assets check`. `known_pairs` is left out, as it looks at no home."""
    checks = [each for each in CHECKS + (DEEP_CHECKS if deep else ()) if each.name != "known_pairs"]
    return [result for result in (each.run(home, Scope()) for each in checks) if result.blocking and not result.passed]


@cache
def _empty_ledger():
    with TemporaryDirectory() as folder:
        Ledger(Path(folder)).close()
        return Path(folder, FILE_NAME).read_bytes()


class Harness:
    def __init__(self, root, **settings):
        self.root = root
        self.inbox = root / "inbox"
        self.inbox.mkdir(parents=True, exist_ok=True)
        self._settings = {"home": root / "home", "workers": 2} | settings
        if not (folder := self._settings["home"]).exists() and not settings.get("database_url"):
            folder.mkdir(mode=0o700, parents=True)
            (folder / FILE_NAME).write_bytes(_empty_ledger())  # Making one takes longer than most tests do.
        self.home = Home(Settings(**self._settings))

    def reopen(self, **settings):
        """The same home in a new process, as it were, with some settings changed."""
        self.home.close()
        self._settings |= settings
        self.home = Home(Settings(**self._settings))

    def put(self, name, content):
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def feed(self, location=None, **settings):
        return FeedSettings(location=str(location or self.inbox), **settings).resolved(self.root)

    def manifest(self, rows, file="feed.csv", **settings):
        with (self.root / file).open("w", newline="", encoding="utf-8") as opened:
            writer = csv.DictWriter(opened, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return self.feed(self.root / file, kind="manifest", **settings)

    def list(self, *feeds, **intent):
        return deliveries.list_feeds(self.home, feeds or [self.feed()], Intent(**intent))

    def run(self, *feeds, **intent):
        """Lists the feeds, by default the inbox, and returns the report of each later stage."""
        self.listings = self.list(*feeds, **intent)
        return pipeline.process(self.home)

    def deliveries(self):
        return [each for page in entities.delivery_pages(self.home) for each in page]

    def documents(self):
        return [each for page in tables.pages(self.home, tables.TableQuery("documents")) for each in page]

    def reviews(self):
        return entities.open_reviews(self.home)

    def delivery(self, source_id):
        """The latest one."""
        return [each for each in self.deliveries() if each.source_id == source_id][-1]

    def document(self, source_id):
        """Live or not."""
        with self.home.ledger.read() as connection:
            (row,) = entities.find_documents(connection, [self.delivery(source_id).document_id])
            return entities.load_documents(self.home, connection, [row.id])[row.id]

    def id(self, source_id):
        return self.delivery(source_id).document_id

    def copies(self):
        """The source ids of each live document."""
        return {frozenset(each.source_id for each in document.sources) for document in self.documents()}

    def changes(self, after=0):
        """Each change's kind and document id."""
        with self.home.ledger.read() as connection:
            rows = outbox.changes_after(connection, after, 1_000_000)
            names = stored.public_document_ids(connection, {row.document for row in rows})
        return [(row.kind, names[row.document]) for row in rows]
