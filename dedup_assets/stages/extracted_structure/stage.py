"""Stage 3: reads each distinct file once into blocks. This is the costly seam, so its result is stored."""

import time
from collections.abc import Container, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from dedup_assets import formats
from dedup_assets.home import Home
from dedup_assets.records import Member, Report, Scope, Structure
from dedup_assets.stages.extracted_structure import queries
from dedup_assets.stages.extracted_structure.queries import Extraction
from dedup_assets.stages.extracted_structure.reading import SharedReader, unreadable
from dedup_assets.stages.extracted_structure.unpacking import unpack
from dedup_assets.stages.jobs import FileTask, by_content, file_tasks
from dedup_assets.stages.normalised_text.stage import Normaliser
from dedup_assets.stages.threads import write_behind
from dedup_assets.store import blobs
from dedup_assets.store.contents import ContentJob, StoredMember, StoredText, StructureSummary
from dedup_assets.store.schema import intake
from dedup_assets.store.sql.bulk import batched, batched_by_weight
from dedup_assets.workers import Failure, chunks

VERSION = "1"

_UNPACKED_AT_ONCE = 200
_LOADED_AT_ONCE, _LOADED_BYTES = 1_000, 16 << 20
"""The workers' queue lasts for as long as it takes to load so many tasks."""
_SMALL = 32_000
"""Smaller files are read in the order of their rows, which is quicker to load and to save."""
_SAVE_SECONDS = 0.5
"""The most finished work that a killed run has to do again, and that is saved while the workers have none left."""


def extract_structure(home: Home, scope: Scope) -> Report:
    """Reads the pending files in scope. Members of mails and archives become deliveries, and are read in their turn."""
    report = Report()
    while True:
        with home.ledger.read() as connection:
            jobs = queries.unread(connection, scope)
        report += extract(home, jobs)
        with home.ledger.read() as connection:
            packed = queries.still_packed(connection, scope)
        parts = 0
        for batch in batched(packed, _UNPACKED_AT_ONCE):
            with home.ledger.write_for(intake.deliveries, batch) as connection:
                parts += unpack(home, connection, batch)
        if not parts:
            return report
        report["parts"] += parts


def extract(home: Home, jobs: Sequence[ContentJob], spare: Container[int] = ()) -> Report:
    """Reads and stores these contents. One to `spare` keeps its stored structure if it cannot be read now."""
    report = Report()
    if jobs:
        if not all(job.encoding for job in jobs):
            formats.preload()
        write_behind(partial(_save, home), _extractions(home, jobs, spare, report), several=len(jobs) > 1)
    return report


def _extractions(
    home: Home, jobs: Sequence[ContentJob], spare: Container[int], report: Report
) -> Iterator[dict[int, Extraction]]:
    contents = sorted(by_content(jobs), key=lambda same: -same[0].size if same[0].size > _SMALL else 0)
    normaliser = None if home.settings.invoices.extractor else Normaliser.of(home.settings)
    processes = home.workers.processes()
    reader = SharedReader(partial(_finish, normaliser), processes, _last([same[0] for same in contents], processes))
    batches = batched_by_weight(contents, lambda same: same[0].size, _LOADED_AT_ONCE, _LOADED_BYTES)
    tasks = (task for batch in batches for task in file_tasks(home, batch))
    unsaved: dict[int, Extraction] = {}
    saved_at = time.monotonic()
    for task, result in home.workers.map_chunks(reader, chunks(tasks, lambda task: task.job.size)):
        if isinstance(result, Failure):
            result = _finish(None, task, unreadable(result.cause, result.detail), 0)
        failed = "unreadable" in result.summary.flags
        if failed and task.job.content in spare:
            report["spared"] += 1
        else:
            unsaved[task.job.content] = result
        report["extracted"] += 1
        report["pages"] += result.summary.pages
        report["unreadable"] += failed
        home.progress("extracted_structure", report["extracted"], len(contents))
        if time.monotonic() - saved_at > _SAVE_SECONDS:
            yield unsaved
            unsaved, saved_at = {}, time.monotonic()
    yield unsaved


def _last(jobs: list[ContentJob], processes: int) -> frozenset[int]:
    """The contents that are larger than a worker's share of what is left when their turn comes."""
    last, left = set(), 0
    for job in reversed(jobs):
        left += job.size
        if job.size * processes > left:
            last.add(job.content)
    return frozenset(last)


def _save(home: Home, results: dict[int, Extraction]) -> None:
    with home.ledger.write_for(intake.contents, results) as connection:
        queries.save_extractions(connection, results)


def _finish(normaliser: Normaliser | None, task: FileTask, structure: Structure, seconds: float) -> Extraction:
    text = normaliser.text_unless_invoice(structure) if normaliser else None
    members = [_store(task, member) for member in structure.members]
    summary = StructureSummary(
        reader=formats.reader_version(structure.media_type, task.options),
        media_type=structure.media_type,
        title=structure.title[:300],
        flags=" ".join(sorted(set(structure.flags))),
        problem=structure.problem,
        pages=len(structure.page_sizes),
        seconds=seconds,
        container=structure.container,
        members=len(members),
        picture_hash=structure.picture_hash,
    )
    return Extraction(summary, blobs.pack(replace(structure, members=[])), members, text or StoredText())


def _store(task: FileTask, member: Member) -> StoredMember:
    if member.skip:
        return StoredMember(member.name, None, *member.skip)
    return StoredMember(member.name, task.files.put(task.job.owner, [member.data]), None, None)
