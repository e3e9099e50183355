"""Stage 4: normalises each file's text, takes its blocking keys, and reads the fields of invoices."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from dedup_assets import formats, invoices, proofs
from dedup_assets.home import Home
from dedup_assets.invoices import Invoice
from dedup_assets.proofs import ParsedFile, Proof
from dedup_assets.records import NormalisedText, Report, Scope, Structure
from dedup_assets.settings import InvoiceSettings, Settings
from dedup_assets.stages.jobs import FileTask, file_tasks, job_batches, read_options
from dedup_assets.stages.normalised_text import queries
from dedup_assets.stages.threads import write_behind
from dedup_assets.stages.unique_documents.blocking_keys import encode_keys
from dedup_assets.store import blobs, staleness
from dedup_assets.store.contents import ContentJob, StoredText
from dedup_assets.store.schema.intake import contents, structures
from dedup_assets.text import normalise
from dedup_assets.workers import Failure

_log = logging.getLogger(__name__)

BROKEN = "broken"
"""Stands for the version where normalising failed. It is never current, so the next run tries again."""


class Normaliser(NamedTuple):
    """All that a worker needs to make a text of a structure."""

    version: str
    proofs: list[Proof]
    reading: InvoiceSettings

    @classmethod
    def of(cls, settings: Settings) -> "Normaliser":
        return cls(version(settings), proofs.enabled(settings), _for_reading(settings))

    def text(self, structure: Structure, owner: str, locale: str | None, afresh: Structure | None = None) -> StoredText:
        """Normalises a structure. Whatever breaks, the document is loaded with the text that there is, and flagged.

        `afresh` is how today's reader sees a file that an earlier one has read. Its copies are found by that.
        """
        text = NormalisedText("")
        try:
            text = normalise.normalise(structure)
            reading = ParsedFile(afresh, normalise.normalise(afresh)) if afresh else ParsedFile(structure, text)
            structure = replace(structure, links=reading.structure.links)
            invoice = invoices.read_invoice(structure, locale, self.reading.extractor, self.reading.company(owner))
            return _packed(self.version, text, encode_keys(self.proofs, reading), invoice)
        except Exception:
            _log.exception("A text could not be normalised; its document will be flagged `unchecked`.")
            return _packed(BROKEN, NormalisedText(text.text))

    def text_unless_invoice(self, structure: Structure) -> StoredText | None:
        """Normalises in the worker that has just read a file: loading the structure again would cost as much.

        An invoice depends on its feeds' locale, so it is left to the stage, as is anything that breaks.
        """
        with suppress(Exception):
            if invoices.is_no_invoice(structure):
                text = normalise.normalise(structure)
                return _packed(self.version, text, encode_keys(self.proofs, ParsedFile(structure, text)))
        return None


class NormalisingTask(NamedTuple):
    content: int
    structure: bytes
    normaliser: Normaliser
    owner: str
    locale: str | None
    file: FileTask | None
    """If an earlier reader made the structure."""


def version(settings: Settings) -> str:
    """Returns the version of texts."""
    reading = settings.model_copy(update={"invoices": _for_reading(settings)})
    return f"{normalise.VERSION}.{proofs.version(settings)}+{invoices.reading_version(reading)}"


def _for_reading(settings: Settings) -> InvoiceSettings:
    """Leaves out the suppliers: they change how invoices compare, not how they are read."""
    return InvoiceSettings(extractor=settings.invoices.extractor, companies=settings.invoices.companies)


def normalise_texts(home: Home, scope: Scope) -> Report:
    """Normalises the pending files in scope that extraction has left without a current text."""
    with home.ledger.read() as connection:
        jobs = queries.unnormalised(connection, scope, version(home.settings))
    return normalise_contents(home, jobs)


def normalise_contents(home: Home, jobs: Sequence[ContentJob]) -> Report:
    report = Report()
    total = len({job.content for job in jobs})

    def save(results: dict[int, StoredText]) -> None:
        with home.ledger.write_for(contents, results) as connection:
            queries.save_unless_purged(connection, results)
        report.update(normalised=len(results), invoices=sum(text.invoice is not None for text in results.values()))
        home.progress("normalised_text", report["normalised"], total)

    write_behind(save, (_texts(home, batch) for batch in job_batches(jobs)))
    return report


def _texts(home: Home, batch: list[list[ContentJob]]) -> dict[int, StoredText]:
    ids, options = [same[0].content for same in batch], read_options(home)
    with home.ledger.read() as connection:
        packed = blobs.load_packed(connection, structures, ids)
        readers = staleness.readers(connection, ids)
    outdated = {row.id for row in readers if row.reader != formats.reader_version(row.media_type, options)}
    files = {
        file.job.content: file for file in file_tasks(home, [same for same in batch if same[0].content in outdated])
    }
    normaliser = Normaliser.of(home.settings)
    tasks = [
        NormalisingTask(key, packed[key], normaliser, same[0].owner, _locale(home, same), files.get(key))
        for key, same in zip(ids, batch, strict=True)
    ]
    failed = _packed(BROKEN, NormalisedText(""))
    results = home.workers.map(_normalise, tasks, [4 * len(task.structure) for task in tasks])
    return {task.content: failed if isinstance(result, Failure) else result for task, result in results}


def _locale(home: Home, jobs: list[ContentJob]) -> str | None:
    """Returns the locale that a content's feeds state, unless they disagree."""
    stated = {home.feed_settings(job.origin).locale for job in jobs} - {None}
    return stated.pop() if len(stated) == 1 else None


def _normalise(task: NormalisingTask) -> StoredText:
    afresh = None
    if task.file and task.file.job.size <= task.file.options.limits.file_size:
        with suppress(FileNotFoundError):
            afresh = formats.read(task.file.read(), task.file.options.without_ocr())
    locked = afresh and "locked" in afresh.flags
    structure = blobs.unpack_structure(task.structure)
    return task.normaliser.text(structure, task.owner, task.locale, None if locked else afresh)


def _packed(
    version: str, text: NormalisedText, leads: bytes | None = None, invoice: Invoice | None = None
) -> StoredText:
    packed_invoice = msgspec.msgpack.encode(invoice) if invoice else None
    return StoredText(version, len(text.text), text.text_hash, packed_invoice, leads, blobs.pack(text))
