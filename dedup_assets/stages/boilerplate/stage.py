"""The `boilerplate` stage: learns what each source repeats, and marks the documents that this affects.

Each step leaves its mark in `sources`, so a run that is killed between two of them is finished by the next.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby
from operator import attrgetter

from sqlalchemy import Connection

from dedup_assets.formats import type_name
from dedup_assets.home import Home
from dedup_assets.records import Normalised, Report, Scope
from dedup_assets.stages.boilerplate import queries
from dedup_assets.stages.boilerplate.bodies import source_id, source_name, texts_and_models
from dedup_assets.stages.boilerplate.queries import Placed, Source
from dedup_assets.stages.near_duplicate_groups import queries as groups
from dedup_assets.stages.near_duplicate_groups.subjects import LEARNER, text_digest, version
from dedup_assets.store import documents, outbox
from dedup_assets.store.sql import bulk
from dedup_assets.text.boilerplate import body, compared_text, own_paragraphs
from dedup_assets.text.repetition import FEWEST_DOCUMENTS, Sampled, learn

GROWTH = 1.25
"""A source that gets its documents one by one is looked at again when it has grown so much, or by RECENT."""
RECENT, RECENT_CHARACTERS = 256, 2_000_000
"""A sample of few new documents is filled up with the latest before them."""
SAMPLE, SAMPLE_CHARACTERS = 1_000, 16_000_000
MOST_ENTRIES = 20_000
SWEPT_AT_ONCE = 20_000
"""A new entry is applied to this many of a source's latest documents at once, and to all when it has grown."""


def learn_boilerplate(home: Home, scope: Scope) -> Report:
    report = Report()
    with home.ledger.read() as connection:
        waiting = groups.waiting(connection, version(home.settings), scope)
        due = set(queries.due_sources(connection) if scope.deliveries is None else ())
    for batch in bulk.batched(waiting, 5_000):
        with home.ledger.write() as connection:
            due.update(_place(connection, batch, report))
    for done, batch in enumerate(bulk.batched(sorted(due), 500)):
        home.progress("boilerplate", done * 500, len(due))
        _learn(home, batch, report)
        _sweep(home, batch, report)
    return report


def _place(connection: Connection, ids: list[int], report: Report) -> list[int]:
    """Gives documents the next positions in their sources, and returns the sources that are due for learning."""
    identify = lru_cache(None)(source_id)
    arrivals = [
        (each, source_name(each.feed, each.source_url, each.location))
        for each in queries.arrivals(connection, ids)
        if each.placed_under != f"{LEARNER} {each.normaliser}"
    ]
    counts = Counter(identify(each.owner, name) for each, name in arrivals)
    sources = queries.load_sources(connection, counts)
    outdated = [source for source in sources.values() if source.learner != LEARNER]
    for source in outdated:
        source.learner, source.revision, source.due = LEARNER, source.revision + 1, True
    queries.save_models(connection, {source.id: {} for source in outdated})
    rows = []
    for each, name in arrivals:
        key = identify(each.owner, name)
        source = sources.get(key) or sources.setdefault(key, Source(key, each.owner, name, LEARNER))
        source.placed += 1
        rows.append((each.id, key, source.placed, f"{LEARNER} {each.normaliser}"))
    for source in sources.values():
        enough = max(FEWEST_DOCUMENTS, min(source.learned * GROWTH, source.learned + RECENT))
        source.due |= counts[source.id] >= FEWEST_DOCUMENTS or source.placed >= enough
    queries.place(connection, rows)
    queries.save_sources(connection, sources.values())
    report["documents"] += len(rows)
    return [source.id for source in sources.values() if source.due]


def _learn(home: Home, ids: list[int], report: Report) -> None:
    """Old entries stay when new ones come, so that a page before and after a new footer has the same body."""
    found: dict[int, dict[str, int]] = {}
    with home.ledger.read() as connection:
        seen = queries.load_sources(connection, ids)
        samples = _samples(queries.unlearned(connection, ids, RECENT), seen)
        # Small sources share a query.
        for batch in bulk.weighed(samples, lambda sample: sum(each.length + 1_000 for each in sample), 500, 2_000_000):
            texts = texts_and_models(connection, [(each.content, each.source) for each in chain(*batch)])
            for sample in batch:
                read = [next(texts) for _ in sample]
                sampled = [_sampled(each, text, seen) for each, (text, _) in zip(sample, read, strict=True)]
                entries = found.setdefault(sample[0].source, {})
                entries |= learn(sampled, {**read[0][1], **entries})
    with home.ledger.write() as connection:
        sources = queries.load_sources(connection, seen)
        grown = [key for key in sources if found.get(key)]
        models = queries.load_models(connection, grown)
        entries_of = {key: list((models.get(key, {}) | found[key]).items()) for key in grown}
        queries.save_models(connection, {key: dict(each[-MOST_ENTRIES:]) for key, each in entries_of.items()})
        for source in sources.values():
            source.learned = max(source.learned, seen[source.id].placed)
            source.revision += source.id in entries_of
        queries.save_sources(connection, sources.values())
    report.update(sources=len(sources), models_changed=len(grown), paragraphs=sum(len(found[key]) for key in grown))


def _sampled(placed: Placed, text: Normalised, sources: dict[int, Source]) -> Sampled:
    web_page = type_name(placed.media_type or "") == "html"
    return Sampled(own_paragraphs(text), web_page, placed.position > sources[placed.source].learned)


def _samples(placed: list[Placed], sources: dict[int, Source]) -> Iterator[list[Placed]]:
    """Every new document is in one sample, with its neighbours in its source."""
    for key, rows in groupby(placed, attrgetter("source")):
        latest_first = list(rows)[::-1]
        new = [each for each in latest_first if each.position > sources[key].learned]
        samples = list(bulk.weighed(new, attrgetter("length"), SAMPLE, SAMPLE_CHARACTERS))
        if samples and len(samples[-1]) < RECENT:
            # What is left over after full samples is filled up with their documents.
            others = latest_first[len(new) :] or new[: -len(samples[-1])][::-1]
            samples[-1] += next(bulk.weighed(others, attrgetter("length"), RECENT, RECENT_CHARACTERS), [])
        yield from (sample for sample in samples if len(sample) >= FEWEST_DOCUMENTS)


def _sweep(home: Home, ids: list[int], report: Report) -> None:
    """Has documents grouped again, or loaded again, if the model gives them another fingerprint or another body."""
    with home.ledger.read() as connection:
        seen = queries.load_sources(connection, ids)
        whole = {key for key, each in seen.items() if each.sweep_all_at and each.placed >= each.sweep_all_at}
        revised = {key for key, each in seen.items() if each.swept != each.revision} - whole
        placed = queries.latest_in_use(connection, revised, SWEPT_AT_ONCE)
        placed += queries.latest_in_use(connection, whole, 1 << 62)
        to_group, to_load = _affected(connection, placed)
    with home.ledger.write() as connection:
        groups.send_back(connection, to_group)
        documents.touch(connection, to_load)
        sources = queries.load_sources(connection, seen)
        for key, source in sources.items():
            if key in whole:
                source.sweep_all_at = None
            elif key in revised and source.placed > SWEPT_AT_ONCE:
                source.sweep_all_at = source.sweep_all_at or int(source.placed * GROWTH)
            source.swept = seen[key].revision
            source.due = source.swept != source.revision or source.placed - source.learned >= FEWEST_DOCUMENTS
        queries.save_sources(connection, sources.values())
    report["sent_back"] += len(to_group)


def _affected(connection: Connection, placed: list[Placed]) -> tuple[list[int], list[int]]:
    """The documents whose fingerprints are out of date, and those whose published bodies are."""
    to_group, to_load = [], []
    for batch in bulk.weighed(placed, attrgetter("length"), 5_000, SAMPLE_CHARACTERS):
        texts = texts_and_models(connection, [(each.content, each.source) for each in batch])
        for each, (text, model) in zip(batch, texts, strict=True):
            if each.digest is not None and text_digest(compared_text(text, model)) != each.digest:
                to_group.append(each.id)
            if each.published and text_digest(body(text, model)) != outbox.parse(each.published).body_digest:
                to_load.append(each.id)
    return to_group, to_load
