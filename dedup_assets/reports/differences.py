"""Why two files are not one: the first few differences that each proof finds, with their places."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, msgpack
from sqlalchemy import Connection

from dedup_assets import formats
from dedup_assets.errors import DedupError, NotFoundError
from dedup_assets.formats.modelling import model_of_blocks
from dedup_assets.home import Home
from dedup_assets.invoices import Invoice
from dedup_assets.proofs import Difference, File, Proof, Reading
from dedup_assets.proofs.models import other_words
from dedup_assets.records import SAME_BYTES, Structure
from dedup_assets.reports.lookup import examine
from dedup_assets.settings import Invoices
from dedup_assets.stages.jobs import FileTask, file_tasks
from dedup_assets.stages.normalised_text.stage import Normaliser
from dedup_assets.store import blobs, contents
from dedup_assets.text.normalise import normalise
from dedup_assets.workers import Failure

MOST_DIFFERENCES = 5
"""For each proof."""


class Side(NamedTuple):
    file: FileTask
    structure: Structure | None = None
    """None for a file that has not been read."""
    invoice: Invoice | None = None


class Comparison(Struct):
    proof: str | None = None
    """That which holds."""
    differences: list[Difference] = []


def stored_side(home: Home, connection: Connection, content: int, invoice: Invoice | None = None) -> Side:
    """`invoice` takes the place of the file's own, as when it has been corrected."""
    if not (jobs := contents.origins_of(connection, [content])):
        raise NotFoundError("no file is stored for it")
    if invoice is None and (packed := contents.invoices_of(connection, [content]).get(content)):
        invoice = msgpack.decode(packed, type=Invoice)
    return Side(file_tasks(home, [jobs])[0], blobs.load_structures(connection, [content]).get(content), invoice)


def compare(home: Home, first: Side, second: Side) -> Comparison:
    """In a worker, since a file can crash or hang a library."""
    formats.preload()
    work = partial(_compare, Normaliser.of(home.settings), home.settings.invoices)
    ((_, result),) = home.workers.map(work, [(first, second)], [first.file.job.size + second.file.job.size])
    if isinstance(result, Failure):
        return Comparison(differences=[Difference(f"They could not be compared: {result.detail}")])
    return result


def _compare(normaliser: Normaliser, suppliers: Invoices, sides: tuple[Side, Side]) -> Comparison:
    files, readings = [], []
    for file, structure, invoice in sides:
        if structure is None:
            structure, text = examine(normaliser, file)
            invoice = msgpack.decode(text.invoice, type=Invoice) if text.invoice else None
        try:
            files.append(File(file.read(), file.options, invoice, file.job.owner, suppliers))
        except FileNotFoundError:
            return Comparison(differences=[Difference("The bytes of one are missing from the file store.")])
        readings.append(Reading(structure, normalise(structure)))
    leads = {proof.name: [set(proof.leads(each)) for each in readings] for proof in normaliser.proofs}
    nominated = [proof for proof in normaliser.proofs if set.intersection(*leads[proof.name])]
    differences = []
    for proof in normaliser.proofs:
        if proof in nominated or not any(leads[proof.name]):
            if (found := _first_few(proof, files)) == []:
                return Comparison(proof.name)
            differences += found if found and proof.name != SAME_BYTES else []
    if not nominated:
        comparable = [proof for proof in normaliser.proofs if all(leads[proof.name])]
        differences += islice(_why_not_nominated(readings, comparable, files), MOST_DIFFERENCES)
    return Comparison(
        differences=list(dict.fromkeys(differences)) or [Difference("No proof holds but for equal bytes.")]
    )


def _first_few(proof: Proof, files: Sequence[File]) -> list[Difference] | None:
    try:
        found = proof.differences(*files)
        return None if found is None else list(islice(found, MOST_DIFFERENCES))
    except DedupError as error:
        return [Difference(str(error))]
    except Exception as error:  # Libraries raise anything at an odd file.
        return [Difference(f"They could not be compared ({type(error).__name__}).")]


def _why_not_nominated(readings: list[Reading], comparable: list[Proof], files: list[File]) -> Iterator[Difference]:
    """Their texts differ, as a rule. That is quicker to show than all that a proof compares."""
    for name, (structure, text) in zip(("first", "second"), readings, strict=True):
        if text.text_hash is None:
            why = structure.problem or ("It was read by OCR." if structure.ocr_pages else "It has no words.")
            yield Difference(f"The text of the {name} file proves nothing. {why}")
    words = list(islice(other_words(*(model_of_blocks(each.structure) for each in readings)), MOST_DIFFERENCES))
    yield from words
    for proof in comparable if not words else ():
        yield from _first_few(proof, files) or ()
