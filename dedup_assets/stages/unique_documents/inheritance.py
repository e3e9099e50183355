"""Carries a person's corrections over to later deliveries of the same file."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import is_exempt
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import MARKED, contents, deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys


class _Marked(NamedTuple):
    """A delivery that has been corrected, was read by a lesson, or was split off with its bytes."""

    id: int
    owner: str
    flags: str
    content: int
    keeps_bytes: bool
    corrections: str | None
    learned: str | None
    variant: int | None
    judged: str | None
    """Of its document. None once that holds no claims."""


_VARIANT = select(contents.c.variant).filter_by(id=deliveries.c.content).scalar_subquery()
_JUDGED = select(documents.c.judged).filter_by(id=deliveries.c.document).scalar_subquery()
_MARKED = select(*deliveries.c[_Marked._fields[:-2]], _VARIANT, _JUDGED).where(text(f"({MARKED})"))
_OF_CONTENTS = _MARKED.where(deliveries.c.content.in_(KEYS))
_OF_VARIANTS = _MARKED.where(_VARIANT.in_(KEYS))


def inherit_marks(connection: Connection, batch: Collection[DeliveryFacts]) -> None:
    """Gives each delivery what the latest of its bytes, or else of its variant, was corrected or learned to say.

    It changes the records and not the ledger, so an undo has one place to look. A forced or split delivery is a
    document apart: it neither inherits nor passes on, unless later deliveries of its bytes join it.
    """
    heirs = [each for each in batch if not is_exempt(each.owner, each.flags)]
    rows = for_keys(connection, _OF_CONTENTS, {each.content for each in heirs})
    rows += for_keys(connection, _OF_VARIANTS, {each.variant for each in heirs if each.proof})
    marked = sorted(map(_Marked._make, rows), key=lambda each: (each.keeps_bytes, bool(each.corrections), each.id))
    of_content = {each.content: each for each in marked if each.keeps_bytes or not is_exempt(each.owner, each.flags)}
    of_variant = {each.variant: each for each in marked if each.variant and not is_exempt(each.owner, each.flags)}
    for heir in heirs if marked else ():
        twin = of_content.get(heir.content)
        if twin is None and (alike := of_variant.get(heir.variant or 0)):
            # Two standing documents of one variant are those that a person has told apart.
            twin = None if heir.id == heir.document and alike.judged else alike
        if twin:
            heir.corrections, heir.learned = heir.corrections or twin.corrections, heir.learned or twin.learned
