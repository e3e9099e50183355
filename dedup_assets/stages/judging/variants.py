"""Completes content keys. Files with one text hash are one variant only if all else that they show agrees."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from sqlalchemy import Connection

from dedup_assets.formats.base import ReadOptions
from dedup_assets.home import Home
from dedup_assets.stages.jobs import FileTask, batches, file_tasks
from dedup_assets.stages.judging.rules import Rules
from dedup_assets.store import contents
from dedup_assets.store.contents import Job, Peer
from dedup_assets.store.judging import Case


def number_variants(
    connection: Connection, cases: Sequence[Case], rules: Rules, makes: Mapping[int, bytes]
) -> set[int]:
    """Gives cases their variants, and returns the contents that must be looked at before the rest get theirs.

    Two contents with one digest in `makes` are the same without a look.
    """
    newcomers: dict[tuple[str, bytes], dict[int, Peer]] = {}
    for case in cases:
        if (
            case.variant is None
            and case.text_hash
            and case.normaliser == rules.normaliser
            and rules.compares_text(case)
        ):
            own = Peer(case.owner, case.text_hash, case.content, case.content, case.plain, case.look)
            newcomers.setdefault((case.owner, case.text_hash), {})[case.content] = own
    known = contents.peers(connection, {text_hash for _, text_hash in newcomers}, rules.normaliser)
    variants: dict[int, int] = {}
    unseen: set[int] = set()
    for text, arrivals in newcomers.items():
        peers = known.get(text, [])
        meeting = [*peers, *arrivals.values()]
        for arrival in arrivals.values():
            twins = (peer.variant for peer in peers if peer.id in makes and makes[peer.id] == makes.get(arrival.id))
            if variant := next(twins, None) or variant_among(arrival, peers):
                variants[arrival.id] = variant
                peers += [arrival] * (variant == arrival.id)
        if not variants.keys() >= arrivals.keys():
            unseen.update(each.id for each in meeting if not seen(each) and variants.get(each.id, each.id) == each.id)
    contents.save_variants(connection, [(variant, content) for content, variant in variants.items()])
    for case in cases:
        case.variant = variants.get(case.content, case.variant)
    return unseen


def seen(peer: Peer) -> bool:
    return peer.plain or peer.look is not None


def variant_among(arrival: Peer, peers: list[Peer]) -> int | None:
    """None while a look that might decide is missing."""
    if not peers:
        return arrival.id
    if not seen(arrival):
        return None
    agreeing = (peer.variant for peer in peers if seen(peer) and _agree(arrival.look or b"", peer.look or b""))
    return next(agreeing, arrival.id if all(map(seen, peers)) else None)


def _agree(a: bytes, b: bytes) -> bool:
    if a == b:
        return True
    from dedup_assets.formats.look import looks_agree

    return looks_agree(a, b)


def looks_at(home: Home, jobs: Iterable[Job]) -> dict[int, bytes]:
    """By content. A file that cannot be looked at gets no look, which leaves its document `unchecked`."""
    return _of_each(home, jobs, _look)


def makes_of(home: Home, jobs: Iterable[Job]) -> dict[int, bytes]:
    """By content, a digest of what a PDF is made of. It is far cheaper than a look, and settles many copies."""
    return _of_each(home, jobs, _make)


def _of_each(home: Home, jobs: Iterable[Job], work: Callable[[FileTask], bytes | None]) -> dict[int, bytes]:
    found: dict[int, bytes] = {}
    for batch in batches(jobs):
        tasks = file_tasks(home, batch)
        results = home.workers.map(work, tasks, [task.job.size for task in tasks])
        found |= {task.job.content: result for task, result in results if isinstance(result, bytes)}
    return found


def _make(task: FileTask) -> bytes | None:
    from dedup_assets.formats.pdf_objects import digest_of_objects

    try:
        data = task.read()
        return digest_of_objects(data, task.options) if data.startswith(b"%PDF-") else None
    except Exception:  # The look decides then.
        return None


def _look(task: FileTask) -> bytes | None:
    return look_of(task.read, task.options)


def look_of(read: Callable[[], bytes], options: ReadOptions) -> bytes | None:
    from dedup_assets.formats.look import look

    try:
        return look(read(), options)
    except Exception:
        return None
