"""Runs the proofs on stored files, in the workers, and remembers the results."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Literal

from dedup_assets.home import Home
from dedup_assets.proofs import ComparedFile, Proof
from dedup_assets.stages.jobs import FileTask, file_tasks, job_batches
from dedup_assets.store import contents
from dedup_assets.workers import Failure

SummaryKind = Literal["fingerprint", "sketch"]
"""The method of a proof that makes the summary."""
Pairs = dict[tuple[int, int], list[Proof]]
"""Pairs of contents, each with the proofs to try on it."""

_UNREADABLE = Failure("crashed", "A file could not be read, or comparing it raised.")


class Comparer:
    def __init__(self, home: Home, unstored: FileTask | None = None) -> None:
        """`unstored` is a file that the ledger does not hold."""
        self.results: dict[tuple[int, int], str | Failure | None] = {}
        """For each pair of contents compared: the name of the proof that holds, or None if they differ."""
        self.summaries: dict[int, dict[str, bytes]] = {}
        """All summaries of each content that has gained one, by proof and kind."""
        self._home, self._unstored = home, [unstored] if unstored else []

    def summarise(self, proof: Proof, kind: SummaryKind, known: dict[int, dict[str, bytes]]) -> None:
        """Adds this summary to each content's `known` ones. One that fails is empty, and so says nothing."""
        name = f"{proof.name} {kind}"
        lacking = {content: summaries for content, summaries in known.items() if name not in summaries}
        if not lacking or getattr(type(proof), kind) is getattr(Proof, kind):
            return
        self.summaries |= lacking
        for files in self._files(lacking):
            sizes = [4 * file.job.size for file in files]
            for file, summary in self._home.workers.map(partial(_summarise, proof, kind), files, sizes):
                lacking[file.job.content][name] = b"" if isinstance(summary, Failure) else summary

    def compare(self, pairs: Pairs) -> None:
        files = {file.job.content: file for batch in self._files(set().union(*pairs)) for file in batch}
        self.results |= dict.fromkeys(pairs, _UNREADABLE)
        tasks = [(files[a], files[b], proofs) for (a, b), proofs in pairs.items() if a in files and b in files]
        sizes = [8 * (first.job.size + second.job.size) for first, second, _ in tasks]
        for (first, second, _), result in self._home.workers.map(_compare, tasks, sizes):
            self.results[first.job.content, second.job.content] = result

    def _files(self, ids: Collection[int]) -> Iterator[list[FileTask]]:
        with self._home.ledger.read() as connection:
            jobs = contents.jobs_for(connection, ids)
        yield [file for file in self._unstored if file.job.content in ids]
        yield from (file_tasks(self._home, batch) for batch in job_batches(jobs))


def _summarise(proof: Proof, kind: SummaryKind, file: FileTask) -> bytes:
    try:
        return getattr(proof, kind)(ComparedFile(file.read(), file.options))
    except Exception:  # The comparison decides then.
        return b""


def _compare(task: tuple[FileTask, FileTask, list[Proof]]) -> str | Failure | None:
    one, other, proofs = task
    try:
        first, second = (ComparedFile(each.read(), each.options) for each in (one, other))
    except OSError:
        return _UNREADABLE
    failure = None
    for proof in proofs:
        try:
            differences = proof.differences(first, second)
            if differences is not None and next(differences, None) is None:
                return proof.name
        except Exception:  # Libraries raise anything at an odd file, and one file must stop no other.
            failure = _UNREADABLE
    return failure
