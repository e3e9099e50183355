"""What is published of a document gains digests of its text and body, so that consumers hear when either changes.

No table changes. The digests have to be made now: later, a new reader replaces the stored text, and models grow.
Up to format 0002 a body lacked all that its source repeats. That rule is copied here, since a revision must give the
same result whatever becomes of the package. Documents that a model touches are marked for the loader to look at.

A change of a document with many deliveries now lists only those that it names. Older changes name none, so the last
one of such a document is made to name all, for a consumer that has not read it yet.
"""

from collections.abc import Collection
from functools import lru_cache
from itertools import groupby
from typing import Any

import msgspec
import sqlalchemy as sa
import zstandard
from alembic import op
from xxhash import xxh3_64_intdigest

revision = "0003"
down_revision = "0002"

_SHORTEST_CUT = 40
"""In characters. Less than this was cut neither from mid-text nor out of a paragraph."""

_DOCUMENTS = sa.text(
    "SELECT d.id, d.published, d.dirty, c.length, c.text_hash, t.data, p.source FROM documents d"
    " JOIN contents c ON c.id = d.content LEFT JOIN texts t ON t.content = c.id"
    " LEFT JOIN placements p ON p.document = d.id"
    " WHERE d.id > :after AND d.published IS NOT NULL ORDER BY d.id LIMIT 100"
)
_MODEL = sa.text("SELECT model FROM sources WHERE id = :source")
_SAVE = sa.text("UPDATE documents SET published = :published, dirty = :dirty WHERE id = :id")
_OFTEN_DELIVERED = sa.text(
    "SELECT document FROM deliveries WHERE document IS NOT NULL GROUP BY document HAVING count(*) > 20"
)
_DELIVERIES = sa.text("SELECT id FROM deliveries WHERE document = :document ORDER BY id")
_LAST_CHANGE = sa.text("SELECT cursor, published FROM changes WHERE document = :document ORDER BY number DESC LIMIT 1")
_SAVE_CHANGE = sa.text("UPDATE changes SET published = :published WHERE cursor = :at")


def upgrade() -> None:
    _add_digests(op.get_bind())
    _list_deliveries(op.get_bind())


def _list_deliveries(connection: sa.Connection) -> None:
    for document in connection.scalars(_OFTEN_DELIVERED).all():
        if last := connection.execute(_LAST_CHANGE, {"document": document}).first():
            deliveries = connection.scalars(_DELIVERIES, {"document": document}).all()
            published = msgspec.json.decode(last.published) | {"changed_deliveries": deliveries}
            connection.execute(_SAVE_CHANGE, {"at": last.cursor, "published": msgspec.json.encode(published).decode()})


def _add_digests(connection: sa.Connection) -> None:
    @lru_cache(1_024)
    def model_of(source: int | None) -> Collection[str]:
        packed = connection.scalar(_MODEL, {"source": source})
        return msgspec.msgpack.decode(packed) if packed else {}

    after = -1
    decompress = zstandard.ZstdDecompressor().decompress
    while rows := connection.execute(_DOCUMENTS, {"after": after}).all():
        values = []
        for row in rows:
            text, furniture, *_ = msgspec.msgpack.decode(decompress(row.data)) if row.data else ("", [])
            values.append(_upgraded(row, text, set(furniture), model_of(row.source)))
        connection.execute(_SAVE, values)
        after = rows[-1].id


def _upgraded(row: sa.Row[Any], text: str, furniture: set[int], model: Collection[str]) -> dict[str, object]:
    published = msgspec.json.decode(row.published)
    published.pop("reader", None)
    dirty = bool(row.dirty)
    # Otherwise the file was read again and not yet loaded. It gets no digests, which counts as a change.
    if published.pop("text", None) == f"{row.length}:{bytes(row.text_hash or b'')[:6].hex()}":
        own = [each for at, each in enumerate(text.split("\n\n")) if at not in furniture]
        kept = _without_repeats(own, model) if model else own
        published |= {"text_digest": _digest(text), "body_digest": _digest("\n\n".join(kept or own) or text)}
        touched = kept != own or any(each in model for each in own)
        dirty |= touched and "state" not in published  # The state is left out while it is live.
    return {"id": row.id, "published": msgspec.json.encode(published).decode(), "dirty": dirty}


def _without_repeats(paragraphs: list[str], model: Collection[str]) -> list[str]:
    runs = [(learned, list(run)) for learned, run in groupby(paragraphs, model.__contains__)]
    kept = []
    for at, (learned, run) in enumerate(runs):
        if not learned or (0 < at < len(runs) - 1 and sum(map(len, run)) < _SHORTEST_CUT):
            kept += [_without_sentences(paragraph, model) for paragraph in run]
    return list(filter(None, kept))


def _without_sentences(paragraph: str, model: Collection[str]) -> str:
    if "\t" in paragraph:
        return paragraph
    sentences = paragraph.replace(". ", ".\n").split("\n")
    return " ".join(each for each in sentences if len(each) < _SHORTEST_CUT or each not in model)


def _digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace")) >> 1
