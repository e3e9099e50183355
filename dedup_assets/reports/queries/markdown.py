"""Documents as Markdown. It is rendered when it is asked for, and never stored."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.boilerplate.queries import content_and_source
from dedup_assets.store import blobs
from dedup_assets.store.packed_blocks import collect_blocks
from dedup_assets.store.views import DocumentRow
from dedup_assets.text.markdown.body_blocks import body_blocks
from dedup_assets.text.markdown.rendering import to_markdown


class MarkdownRow(Struct):
    document_id: str
    owner: str | None
    title: str
    markdown: str
    """The document's body."""


def markdown_rows(connection: Connection, rows: Sequence[DocumentRow]) -> Iterator[MarkdownRow]:
    places = content_and_source(connection, [row.id for row in rows])
    structures = blobs.load_structures(connection, {row.content for row in rows})
    texts = PackedTexts.load(connection, [places[row.id] for row in rows])
    for row, (text, model) in zip(rows, texts, strict=True):
        blocks = collect_blocks(body_blocks(structures[row.content], text, model))
        yield MarkdownRow(row.document_id, row.owner or None, row.title, to_markdown(blocks))
