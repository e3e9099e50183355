"""Searches names and texts. The review page, the `search` command and `Corpus.search` all give this report."""

from datetime import date
from urllib.parse import unquote

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.records import DocumentState
from dedup_assets.reports.entities import Delivery, load_deliveries
from dedup_assets.reports.queries.search import LINK_OR_ID, DeliveryFinder, as_stored
from dedup_assets.store import blobs
from dedup_assets.store.schema.search import search_names, search_texts
from dedup_assets.store.search import entries
from dedup_assets.store.search.matching import EntryFinder
from dedup_assets.store.search.terms import SearchTerm
from dedup_assets.store.views import document_rows
from dedup_assets.text.search.query import QUOTES, as_prefix, parse
from dedup_assets.text.search.snippets import Snippet, snippet
from dedup_assets.text.search.words import VERSION

PAGE_SIZE = 20
CHARACTERS_INDEXED = 5_000_000
"""Of each text."""
NAMES_READ = 50_000
"""In the names of so many of the latest deliveries, the middle of a word is found too."""

_SHORTEST_MIDDLE = 3
_MOST_ROWS = 1 << 40


class TextHit(Struct, kw_only=True):
    document_id: str
    owner: str | None
    day: date
    source_id: str
    title: str
    snippet: Snippet


class SearchResults(Struct, kw_only=True):
    """One page of each kind of match, the newest first."""

    deliveries: list[Delivery] = []
    """Those whose id, hash, name, link, supplier or invoice number matches, whatever became of them."""
    documents: list[TextHit] = []
    """The live ones whose title and text have every term."""
    more: bool = False
    """There is a further page."""
    behind: int = 0
    """About how many changes and deliveries the index lacks. Unless it is 0, matches may be missing."""


def search(home: Home, query: str, owner: str | None = None, page: int = 1, size: int = PAGE_SIZE) -> SearchResults:
    """Searches the index as it stands, within one owner's or with None everyone's. Any text is a valid query."""
    if page < 1 or size < 1:
        raise UsageError("a page's number and size start at 1")
    typed, start, end = as_stored(query), (page - 1) * size, page * size
    limit, terms = min(end + 1, _MOST_ROWS), parse(typed)
    with home.ledger.read() as connection:
        named = _by_name(connection, typed, owner, limit)
        holding = EntryFinder(connection, search_texts, owner, limit).by_terms(terms) if terms else []
        loaded = load_deliveries(connection, named[start:end])
        return SearchResults(
            deliveries=[loaded[each] for each in named[start:end] if each in loaded],
            documents=_hits(connection, holding[start:end], terms),
            more=max(len(named), len(holding)) > end,
            behind=entries.backlog(connection, VERSION),
        )


def unquoted(query: str) -> str:
    """Takes off the quotation marks that file managers and shells put around a name."""
    name = query.strip()
    return name[1:-1].strip() if name[1:] and {name[0], name[-1]} <= {*QUOTES, "'"} else name


def _by_name(connection: Connection, typed: str, owner: str | None, limit: int) -> list[int]:
    """Finds the deliveries that are called exactly so, and then those whose names have the words."""
    finder, name = DeliveryFinder(connection, owner, limit), unquoted(typed)
    spellings = filter(None, dict.fromkeys((typed, name, name.replace("\\", "/"))))
    found = [each for spelling in spellings for each in finder.exactly(spelling)]
    if not (found and LINK_OR_ID.search(name)):
        names = EntryFinder(connection, search_names, owner, limit)
        found += _by_words(names, parse(unquote(typed)))
        # A path on someone's own computer says no more than its last part.
        if not found and "\\" in name:
            found = _by_words(names, parse('"' + name.rstrip("\\").rpartition("\\")[2]))
    return list(dict.fromkeys(found))[:limit]


def _by_words(names: EntryFinder, terms: list[SearchTerm]) -> list[int]:
    if not terms:
        return []
    if not terms[-1].quoted:
        terms = [*terms[:-1], as_prefix(terms[-1])]
    needles = [
        term.needle if term.quoted or len(term.needle.strip()) < _SHORTEST_MIDDLE else term.needle.strip()
        for term in terms
    ]
    latest = names.by_substrings(needles, NAMES_READ)
    return latest if len(latest) == names.limit else sorted({*latest, *names.by_terms(terms)}, reverse=True)


def _hits(connection: Connection, ids: list[int], terms: list[SearchTerm]) -> list[TextHit]:
    hits = []
    # The index may not have heard yet that one has ended.
    for row in (row for row in document_rows(connection, ids).values() if row.state == DocumentState.LIVE):
        stored = blobs.load_texts(connection, [row.content]).get(row.content)
        hits.append(
            TextHit(
                document_id=row.document_id,
                owner=row.owner or None,
                day=date.fromisoformat(row.day),
                source_id=row.source_id,
                title=row.title,
                snippet=snippet(stored.text[:CHARACTERS_INDEXED] if stored else "", terms),
            )
        )
    return hits
