"""Finds the newest entries that have all of some terms. It stops at the limit, so a common word costs no more."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, Table, cast, column, func, literal, select, table
from sqlalchemy.dialects.postgresql import TSQUERY

from dedup_assets.store.schema.search import TOO_MANY, TSVECTOR_BYTES
from dedup_assets.store.search.entries import owner_key
from dedup_assets.store.search.terms import SearchTerm

_PROBED = 1_000


class EntryFinder(NamedTuple):
    """Searches one owner's entries in a table, or with None everyone's. It gives row ids, the newest first."""

    connection: Connection
    entries: Table
    owner: str | None
    limit: int

    def by_terms(self, terms: Sequence[SearchTerm]) -> list[int]:
        return self._by_fts5(terms) if self.connection.dialect.name == "sqlite" else self._by_tsvector(terms)

    def by_substrings(self, needles: Sequence[str], latest: int) -> list[int]:
        """Reads the `latest` entries, and finds those whose words hold all of the needles."""
        rows = self._latest(latest)
        return self._newest(rows.c.id, *(self._holds(rows.c.words, needle) for needle in needles))

    def _by_fts5(self, terms: Sequence[SearchTerm]) -> list[int]:
        phrases = [f'"{" ".join(term.words)}"{"*" * term.prefix}' for term in terms]
        phrases += [] if self.owner is None else [f'"{owner_key(self.owner)}"']
        name = f"{self.entries.name}_fts"
        index = table(name, column("rowid"), column(name))
        return self._newest(index.c.rowid, index.c[name].op("MATCH")(" AND ".join(phrases)))

    def _by_tsvector(self, terms: Sequence[SearchTerm]) -> list[int]:
        # GIN gives all its matches before any can be sorted. Common words fill the page from the latest entries alone.
        latest = self._latest(_PROBED, column("terms"))
        found = self._newest(latest.c.id, *self._has_terms(latest.c.terms, latest.c.words, terms))
        if len(found) == self.limit:
            return found
        # Adding 0 keeps the planner from walking the whole table in order of id.
        return self._newest(self.entries.c.id + 0, *self._has_terms(column("terms"), self.entries.c.words, terms))

    def _has_terms(
        self, vector: ColumnElement[Any], words: ColumnElement[str], terms: Sequence[SearchTerm]
    ) -> list[ColumnElement[bool]]:
        lexemes = " & ".join(" & ".join(f"'{word}'" for word in term.words) + ":*" * term.prefix for term in terms)
        query = f"({lexemes} | '{TOO_MANY}')" + ("" if self.owner is None else f" & '{owner_key(self.owner)}'")
        conditions: list[ColumnElement[bool]] = [vector.bool_op("@@")(cast(literal(query), TSQUERY))]
        for term in terms:
            holds = self._holds(words, term.needle)
            conditions.append(holds if term.words[1:] else (func.octet_length(words) < TSVECTOR_BYTES) | holds)
        return conditions

    def _latest(self, count: int, *more: ColumnElement[Any]) -> FromClause:
        rows = select(*self.entries.c["id", "words"], *more).order_by(self.entries.c.id.desc()).limit(count)
        return (
            rows if self.owner is None else rows.where(self.entries.c.owner_key == owner_key(self.owner))
        ).subquery()

    def _newest(self, key: ColumnElement[int], *conditions: ColumnElement[Any]) -> list[int]:
        return list(self.connection.scalars(select(key).where(*conditions).order_by(key.desc()).limit(self.limit)))

    def _holds(self, words: ColumnElement[str], needle: str) -> ColumnElement[bool]:
        place = func.instr if self.connection.dialect.name == "sqlite" else func.strpos
        return place(words, needle) > 0
