"""Stage 4: makes one spelling of each file's text, with its hash, and reads the fields of invoices."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from dedup_assets import invoices
from dedup_assets.formats.registry import LOOK_VERSION
from dedup_assets.home import Home
from dedup_assets.records import Normalised, Report, Scope, Structure
from dedup_assets.settings import Invoices, Settings
from dedup_assets.stages.jobs import batches
from dedup_assets.stages.threads import save_behind
from dedup_assets.store import blobs, contents
from dedup_assets.store.contents import Job, Text
from dedup_assets.store.schema.intake import structures
from dedup_assets.text import normalise
from dedup_assets.workers import Failure

_log = logging.getLogger(__name__)

BROKEN = "broken"
"""Stands for the version where normalising failed. It is never current, so the next run tries again."""


class Task(NamedTuple):
    content: int
    structure: bytes
    version: str
    locale: str | None
    extractor: str | None


def version(settings: Settings) -> str:
    """Aliases of suppliers are left out: they change how invoices compare, not how they are read."""
    reading = settings.model_copy(update={"invoices": Invoices(extractor=settings.invoices.extractor)})
    return f"{normalise.VERSION}.{LOOK_VERSION}+{invoices.version(reading)}"


def run(home: Home, scope: Scope) -> Report:
    with home.ledger.read() as connection:
        jobs = contents.unnormalised(connection, scope, version(home.settings))
    return normalise_contents(home, jobs)


def normalise_contents(home: Home, jobs: Sequence[Job]) -> Report:
    report = Report()
    total = len({job.content for job in jobs})

    def save(results: dict[int, Text]) -> None:
        with home.ledger.write() as connection:
            contents.save_texts(connection, results)
        report.update(normalised=len(results), invoices=sum(text.invoice is not None for text in results.values()))
        home.progress("normalised_text", report["normalised"], total)

    save_behind(save, (_texts(home, batch) for batch in batches(jobs)))
    return report


def _texts(home: Home, batch: list[list[Job]]) -> dict[int, Text]:
    tasks = _tasks(home, batch)
    results = home.workers.map(text_of, tasks, [4 * len(task.structure) for task in tasks])
    return {task.content: _broken("") if isinstance(result, Failure) else result for task, result in results}


def _tasks(home: Home, batch: list[list[Job]]) -> list[Task]:
    with home.ledger.read() as connection:
        packed = blobs.load_packed(connection, structures, [same[0].content for same in batch])
    current, extractor = version(home.settings), home.settings.invoices.extractor
    return [Task(same[0].content, packed[same[0].content], current, _locale(home, same), extractor) for same in batch]


def _locale(home: Home, jobs: list[Job]) -> str | None:
    """Feeds that state different locales settle nothing."""
    stated = {home.feed_settings(job.origin).locale for job in jobs} - {None}
    return stated.pop() if len(stated) == 1 else None


def text_of(task: Task) -> Text:
    return text_from(blobs.unpack_structure(task.structure), task.version, task.locale, task.extractor)


def text_from(structure: Structure, version: str, locale: str | None, extractor: str | None) -> Text:
    """Fails open: whatever breaks, the document is loaded with the text that there is, and flagged."""
    text = Normalised("")
    try:
        text = normalise.normalise(structure)
        invoice = invoices.read_invoice(structure, locale, extractor)
    except Exception:
        _log.exception("A text could not be normalised; its document will be flagged `unchecked`.")
        return _broken(text.text)
    return _packed(version, text, msgspec.msgpack.encode(invoice) if invoice else None)


def text_in_passing(structure: Structure, version: str) -> Text | None:
    """For the worker that has just read a file: storing a structure only to load it again costs as much as this.

    An invoice depends on its feeds' locale, so it is left to the stage, as is anything that breaks.
    """
    with suppress(Exception):
        if invoices.is_no_invoice(structure):
            return _packed(version, normalise.normalise(structure))
    return None


def _packed(version: str, text: Normalised, invoice: bytes | None = None) -> Text:
    return Text(version, len(text.text), text.text_hash, invoice, blobs.pack(text))


def _broken(text: str) -> Text:
    return _packed(BROKEN, Normalised(text))
