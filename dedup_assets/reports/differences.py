"""Why two files are not one: the first few differences that each proof finds, with their places."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, msgpack
from sqlalchemy import Connection

from dedup_assets import formats
from dedup_assets.errors import DedupError, NotFoundError
from dedup_assets.formats.model_builder import model_from_blocks
from dedup_assets.home import Home
from dedup_assets.invoices import Invoice
from dedup_assets.proofs import ComparedFile, FileDifference, ParsedFile, Proof
from dedup_assets.proofs.model_diff import word_differences
from dedup_assets.records import SAME_BYTES, Structure
from dedup_assets.settings import InvoiceSettings
from dedup_assets.stages.extracted_structure.reading import read_within_limits
from dedup_assets.stages.jobs import FileTask, file_tasks
from dedup_assets.stages.normalised_text.stage import Normaliser
from dedup_assets.store import blobs, contents
from dedup_assets.text.normalise import normalise
from dedup_assets.workers import Failure

MOST_DIFFERENCES = 5
"""For each proof."""
_WORD = re.compile(r"[^\s“”]+")


class PairSide(NamedTuple):
    file: FileTask
    structure: Structure | None = None
    """None for a file that has not been read."""
    invoice: Invoice | None = None


class PairResult(Struct):
    proof: str | None = None
    """The first that holds."""
    differences: list[FileDifference] = []


def stored_file(home: Home, connection: Connection, content: int | None) -> FileTask:
    """Gives what a worker needs to open a content."""
    if not (jobs := contents.jobs_for(connection, [content or 0])):
        raise NotFoundError("no file is stored for it")
    return file_tasks(home, [jobs])[0]


def stored_side(home: Home, connection: Connection, content: int, invoice: Invoice | None = None) -> PairSide:
    """Loads a content for comparing. `invoice` takes the place of its own, as when that has been corrected."""
    if invoice is None and (packed := contents.invoices_of(connection, [content]).get(content)):
        invoice = msgpack.decode(packed, type=Invoice)
    return PairSide(
        stored_file(home, connection, content), blobs.load_structures(connection, [content]).get(content), invoice
    )


def compare(home: Home, first: PairSide, second: PairSide) -> PairResult:
    """Runs the proofs on two files. It does so in a worker, since a file can crash or hang a library."""
    formats.preload()
    work = partial(_compare, Normaliser.of(home.settings), home.settings.invoices)
    ((_, result),) = home.workers.map(work, [(first, second)], [first.file.job.size + second.file.job.size])
    if isinstance(result, Failure):
        return PairResult(differences=[FileDifference(f"They could not be compared: {result.detail}")])
    return result


def _compare(normaliser: Normaliser, suppliers: InvoiceSettings, sides: tuple[PairSide, PairSide]) -> PairResult:
    files, readings = [], []
    for file, structure, invoice in sides:
        if structure is None:
            structure = read_within_limits(file, file.options)
            text = normaliser.text(structure, file.job.owner, None)
            invoice = msgpack.decode(text.invoice, type=Invoice) if text.invoice else None
        try:
            files.append(ComparedFile(file.read(), file.options, invoice, file.job.owner, suppliers))
        except FileNotFoundError:
            return PairResult(differences=[FileDifference("The bytes of one are missing from the file store.")])
        readings.append(ParsedFile(structure, normalise(structure)))
    keys = {proof.name: [set(proof.blocking_keys(each)) for each in readings] for proof in normaliser.proofs}
    nominated = [proof for proof in normaliser.proofs if set.intersection(*keys[proof.name])]
    differences = []
    for proof in normaliser.proofs:
        if proof in nominated or not any(keys[proof.name]):
            if (found := _first_few(proof, files)) == []:
                return PairResult(proof.name)
            differences += found if found and proof.name != SAME_BYTES else []
    if not nominated:
        comparable = [proof for proof in normaliser.proofs if all(keys[proof.name])]
        further = islice(_why_not_nominated(readings, comparable, files), MOST_DIFFERENCES)
        differences += [each for each in further if not any(_quotes(said, each) for said in differences)]
    return PairResult(None, list(dict.fromkeys(differences)) or [FileDifference("No proof holds but for equal bytes.")])


def _quotes(said: FileDifference, other: FileDifference) -> bool:
    """Tells whether a difference's sentence has the words of both sides of another, which then adds nothing."""
    words = set(_WORD.findall(f"{other.first} {other.second}"))
    return bool(words) and words <= set(_WORD.findall(said.what.partition("“")[2]))


def _first_few(proof: Proof, files: Sequence[ComparedFile]) -> list[FileDifference] | None:
    try:
        found = proof.differences(*files)
        return None if found is None else list(islice(found, MOST_DIFFERENCES))
    except DedupError as error:
        return [FileDifference(str(error))]
    except Exception as error:  # Libraries raise anything at an odd file.
        return [FileDifference(f"They could not be compared ({type(error).__name__}).")]


def _why_not_nominated(
    readings: list[ParsedFile], comparable: list[Proof], files: list[ComparedFile]
) -> Iterator[FileDifference]:
    """Shows where the words differ, which is quicker than a proof. The proofs run only if the words agree."""
    for name, (structure, text) in zip(("first", "second"), readings, strict=True):
        if text.text_hash is None:
            why = structure.problem or ("It was read by OCR." if structure.ocr_pages else "It has no words.")
            yield FileDifference(f"The text of the {name} file proves nothing. {why}")
    words = list(islice(word_differences(*(model_from_blocks(each.structure) for each in readings)), MOST_DIFFERENCES))
    yield from words
    for proof in comparable if not words else ():
        yield from _first_few(proof, files) or ()
