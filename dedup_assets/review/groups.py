"""The list of groups, and one group's members with what sets each apart."""

from typing import NamedTuple

from sqlalchemy import Connection
from starlette.responses import Response

from dedup_assets import ids
from dedup_assets.errors import NotFoundError
from dedup_assets.reports.queries import browsing
from dedup_assets.review import paths
from dedup_assets.review.visit import Visit
from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.boilerplate.queries import content_and_source
from dedup_assets.store.views import DocumentRow, document_rows
from dedup_assets.text.boilerplate import body
from dedup_assets.text.first_changes import WordChange, first_changes

_CHANGES_SHOWN = 3
_CHARACTERS_COMPARED = 3_000_000
"""For one page. Longer members are left to the page that shows two side by side."""


class MemberView(NamedTuple):
    row: DocumentRow
    changes: list[WordChange] | None
    """From the principal's body. None if it was not compared."""
    more: bool = False


def show_groups(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        principals = browsing.principals(connection, visit.owner, *visit.window)
        documents, sizes = document_rows(connection, principals), browsing.group_sizes(connection, principals)
    return visit.render("groups.html", groups=[(documents[each], *sizes[each]) for each in principals])


def show_group(visit: Visit) -> Response:
    """Lists a group, named by its own id or by that of any member."""
    name = paths.document_id(visit.path("name"))
    row = visit.document(name, *(ids.principal_ids(name) if name.startswith("grp_") else ()))
    key = row.principal or row.id
    with visit.home.ledger.read() as connection:
        if (principal := document_rows(connection, [key]).get(key)) is None:
            raise NotFoundError(f"there is no group {name}")
        rows = list(document_rows(connection, browsing.newest_members(connection, key, *visit.window)).values())
        members = _compared(connection, principal, rows)
        size, _ = browsing.group_sizes(connection, [key]).get(key, (1, None))
    return visit.render("group.html", principal=principal, members=members, size=size)


def _compared(connection: Connection, principal: DocumentRow, rows: list[DocumentRow]) -> list[MemberView]:
    chosen, left = [], _CHARACTERS_COMPARED - principal.length
    for row in rows:
        if row.id != principal.id and (left := left - row.length) >= 0:
            chosen.append(row.id)
    found = {}
    if chosen:
        places = content_and_source(connection, [principal.id, *chosen])
        loaded = PackedTexts.load(connection, [places[key] for key in (principal.id, *chosen)])
        words = (body(*each).split() for each in loaded)
        own = next(words)
        found = {key: first_changes(own, other, _CHANGES_SHOWN) for key, other in zip(chosen, words, strict=True)}
    return [MemberView(row, *found.get(row.id, (None, False))) for row in rows]
