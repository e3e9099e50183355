"""Has the workers summarise and compare files, and remembers what they found."""

from collections.abc import Collection, Iterable
from enum import Enum
from typing import Literal, NamedTuple

from dedup_assets.home import Home
from dedup_assets.proofs import File, Proof
from dedup_assets.stages.jobs import FileTask, batches, file_tasks
from dedup_assets.store import contents

Summary = Literal["fingerprint", "sketch"]
"""The method of a proof that makes it."""


class Unproved(Enum):
    DIFFERENT = "different"
    BROKEN = "broken"
    """A file could not be read, or comparing it crashed."""


class _Summarise(NamedTuple):
    file: FileTask
    proof: Proof
    kind: Summary


class _Compare(NamedTuple):
    first: FileTask
    second: FileTask
    proofs: list[Proof]


class Comparer:
    def __init__(self, home: Home, unstored: FileTask | None = None) -> None:
        """`unstored` is a file that the ledger does not hold."""
        self.results: dict[tuple[int, int], str | Unproved] = {}
        """For two contents, the name of the proof that holds."""
        self._home = home
        self._unstored = {unstored.job.content: unstored} if unstored else {}

    def summarise(self, proof: Proof, kind: Summary, ids: Collection[int]) -> dict[int, bytes]:
        """By content. One that fails is empty, and so says nothing."""
        found = dict.fromkeys(ids, b"")
        for files in self._files(ids):
            tasks = [_Summarise(file, proof, kind) for file in files.values()]
            results = self._home.workers.map(_summarise, tasks, [4 * task.file.job.size for task in tasks])
            found |= {task.file.job.content: result for task, result in results if isinstance(result, bytes)}
        return found

    def compare(self, pairs: dict[tuple[int, int], list[Proof]]) -> None:
        """Each pair by its proofs."""
        files = {
            key: file for some in self._files({each for pair in pairs for each in pair}) for key, file in some.items()
        }
        self.results |= dict.fromkeys(pairs, Unproved.BROKEN)
        tasks = [_Compare(files[a], files[b], proofs) for (a, b), proofs in pairs.items() if a in files and b in files]
        sizes = [8 * (task.first.job.size + task.second.job.size) for task in tasks]
        for task, result in self._home.workers.map(_compare, tasks, sizes):
            if isinstance(result, str | Unproved):
                self.results[task.first.job.content, task.second.job.content] = result

    def _files(self, ids: Collection[int]) -> Iterable[dict[int, FileTask]]:
        with self._home.ledger.read() as connection:
            jobs = contents.origins_of(connection, ids)
        yield {key: file for key, file in self._unstored.items() if key in ids}
        for batch in batches(jobs):
            yield {file.job.content: file for file in file_tasks(self._home, batch)}


def _summarise(task: _Summarise) -> bytes:
    try:
        summary: bytes = getattr(task.proof, task.kind)(File(task.file.read(), task.file.options))
    except Exception:  # The comparison decides then.
        return b""
    return summary


def _compare(task: _Compare) -> str | Unproved:
    outcome = Unproved.DIFFERENT
    try:
        first, second = (File(each.read(), each.options) for each in task[:2])
    except OSError:
        return Unproved.BROKEN
    for proof in task.proofs:
        try:
            found = proof.differences(first, second)
            if found is not None and next(found, None) is None:
                return proof.name
        except Exception:  # Libraries raise anything at an odd file, and one file must stop no other.
            outcome = Unproved.BROKEN
    return outcome
