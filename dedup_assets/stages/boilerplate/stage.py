"""Learns what each source repeats, and marks the documents that this affects.

Mails are tied to each other first. Then there are three steps: place documents in their sources, learn from the new
ones, and sweep the earlier ones. Each leaves its mark in `sources`, so the next run finishes one that is killed.
"""

from collections import defaultdict
from operator import attrgetter

from sqlalchemy import Connection, select, text

from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, Report, Scope
from dedup_assets.stages.boilerplate import queries
from dedup_assets.stages.boilerplate.bodies import PackedTexts, source_id, source_name
from dedup_assets.stages.boilerplate.learning import RECENT, SAMPLE_CHARACTERS, new_entries
from dedup_assets.stages.boilerplate.mails import link_mails
from dedup_assets.stages.boilerplate.queries import BoilerplateSource
from dedup_assets.stages.near_duplicate_groups.inputs import BOILERPLATE_VERSION, grouping_version, text_digest
from dedup_assets.stages.near_duplicate_groups.queries import awaiting_grouping, mark_for_regrouping
from dedup_assets.stages.writers import spread
from dedup_assets.store.documents import mark_dirty
from dedup_assets.store.publishing import outbox
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.similarity import fingerprints, placements, sources
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.scope import owned
from dedup_assets.text.boilerplate import body, fingerprint_text
from dedup_assets.text.boilerplate_learning import MIN_DOCUMENTS

GROWTH = 1.25
"""A source that gets its documents one by one is looked at again when it has grown so much, or by RECENT."""
MOST_ENTRIES = 20_000
SWEPT_AT_ONCE = 20_000
"""A new entry is applied to this many of a source's latest documents at once, and to all when it has grown."""

_DUE = select(sources.c.id).where(text("due"))
_TO_PLACE = (
    select(*documents.c["id", "owner"], contents.c.normaliser, placements.c.version)
    .add_columns(*deliveries.c["feed", "source_url", "location"])
    .join_from(documents, deliveries, deliveries.c.id == documents.c.id)
    .join(contents, contents.c.id == documents.c.content)
    .outerjoin(placements, placements.c.document == documents.c.id)
    .where(documents.c.id.in_(bulk.KEYS), documents.c.owner != NO_OWNER)
    .order_by(documents.c.id)
)


def learn_boilerplate(home: Home, scope: Scope) -> Report:
    with home.ledger.read() as connection:
        waiting = awaiting_grouping(connection, grouping_version(home.settings), scope)
    report = spread(home, _place_and_learn, documents, waiting)
    if scope.deliveries is not None:
        return report
    with home.ledger.read() as connection:  # What a run or a writer has left that was killed.
        left = set(connection.scalars(_DUE.where(owned(sources, scope))))
    return report + _learn_and_sweep(home, left)


def _place_and_learn(home: Home, waiting: list[int]) -> Report:
    report, due = link_mails(home, waiting), set[int]()
    for batch in bulk.batched(waiting, 5_000):
        with home.ledger.write_for(documents, batch) as connection:
            due.update(_place(connection, batch, report))
    return report + _learn_and_sweep(home, due)


def _learn_and_sweep(home: Home, due: set[int]) -> Report:
    report = Report()
    for done, batch in enumerate(bulk.batched(sorted(due), 500)):
        home.progress("boilerplate", done * 500, len(due))
        _learn(home, batch, report)
        _sweep(home, batch, report)
    return report


def _place(connection: Connection, ids: list[int], report: Report) -> list[int]:
    """Gives documents the next positions in their sources, and returns the sources that are due for learning."""
    arrivals = defaultdict(list)
    for key, owner, normaliser, placed_under, feed, *links in bulk.for_keys(connection, _TO_PLACE, ids):
        if (current := f"{BOILERPLATE_VERSION} {normaliser}") != placed_under:
            arrivals[owner, source_name(feed, *links)].append((key, current))
    names = {source_id(*name): name for name in arrivals}
    found = {key: BoilerplateSource(key, *name, BOILERPLATE_VERSION) for key, name in names.items()}
    found |= queries.load_sources(connection, names)
    rows = []
    for key, source in found.items():
        new = arrivals[names[key]]
        rows += [(*document, key, position) for position, document in enumerate(new, source.placed + 1)]
        source.placed += len(new)
        enough = max(MIN_DOCUMENTS, min(source.learned * GROWTH, source.learned + RECENT))
        source.due |= len(new) >= MIN_DOCUMENTS or source.placed >= enough or source.learner != BOILERPLATE_VERSION
    bulk.insert(connection, placements, ("document", "version", "source", "position"), rows, on_conflict="update")
    queries.save_sources(connection, found.values())
    queries.save_models(
        connection, {key: {} for key in found if found[key].learner != BOILERPLATE_VERSION}, learner=BOILERPLATE_VERSION
    )
    report["documents"] += len(rows)
    return [key for key, source in found.items() if source.due]


def _learn(home: Home, ids: list[int], report: Report) -> None:
    """Adds to the sources' models. Old entries stay, so that a page before and after a new footer has one body."""
    with home.ledger.read() as connection:
        seen = queries.load_sources(connection, ids)
        found = new_entries(home, connection, seen)
    with home.ledger.write_for(sources, ids) as connection:
        now = queries.load_sources(connection, seen)
        for key, source in now.items():
            source.learned = max(source.learned, seen[key].placed)
        queries.save_sources(connection, now.values())
        models = queries.load_models(connection, grown := [key for key in now if found[key]])
        entries = {key: list((models.get(key, {}) | found[key]).items()) for key in grown}
        queries.save_models(connection, {key: dict(each[-MOST_ENTRIES:]) for key, each in entries.items()})
    report.update(sources=len(now), models_changed=len(grown), paragraphs=sum(len(found[key]) for key in grown))


def _sweep(home: Home, ids: list[int], report: Report) -> None:
    """Marks documents to be grouped or loaded again, if the model gives them another fingerprint or another body."""
    to_group, to_load = [], []
    with home.ledger.read() as connection:
        seen = queries.load_sources(connection, ids)
        whole = {key for key, each in seen.items() if each.sweep_all_at and each.placed >= each.sweep_all_at}
        revised = {key for key, each in seen.items() if each.swept != each.revision} - whole
        in_use = fingerprints.c.digest.is_not(None) | documents.c.published.is_not(None)
        latest = placements.c.position > sources.c.placed - SWEPT_AT_ONCE
        placed = queries.documents_in(connection, revised, in_use, latest)
        placed += queries.documents_in(connection, whole, in_use)
        for batch in bulk.batched_by_weight(placed, attrgetter("length"), 5_000, SAMPLE_CHARACTERS):
            loaded = PackedTexts.load(connection, [(each.content, each.source) for each in batch])
            for each, (normalised, model) in zip(batch, loaded, strict=True):
                if each.digest is not None and text_digest(fingerprint_text(normalised, model)) != each.digest:
                    to_group.append(each.id)
                if each.published and text_digest(body(normalised, model)) != outbox.parse(each.published).body_digest:
                    to_load.append(each.id)
    with home.ledger.write_for(sources, ids) as connection:
        mark_for_regrouping(connection, to_group)
        mark_dirty(connection, to_load)
        now = queries.load_sources(connection, seen)
        for key, source in now.items():
            if key in whole:
                source.sweep_all_at = None
            elif key in revised and source.placed > SWEPT_AT_ONCE:
                source.sweep_all_at = source.sweep_all_at or int(source.placed * GROWTH)
            source.swept = seen[key].revision
            source.due = source.swept != source.revision or source.placed - source.learned >= MIN_DOCUMENTS
        queries.save_sources(connection, now.values())
    report["sent_back"] += len(to_group)
