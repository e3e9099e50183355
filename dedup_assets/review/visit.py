"""One request as a page sees it: who asks, for which owner, and the only ways to a document and to a response."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from dedup_assets.actions import decision_log
from dedup_assets.errors import NotFoundError
from dedup_assets.home import Home
from dedup_assets.invoices import InvoiceKind
from dedup_assets.reports.queries import browsing, queue
from dedup_assets.review import paths, wording
from dedup_assets.review.access import Visitor, same_secret
from dedup_assets.store import views

PAGE = 50
FORM_BYTES = 100_000

_OWNERS_LISTED = 200
_NO_FILTERS = ("owner", "after", "before", "page", "decided")

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(wording.FILTERS, path=paths.path_of, segment=paths.segment)
TEMPLATES.globals.update(kinds=list(InvoiceKind))


class Visit:
    def __init__(self, request: Request, form: Mapping[str, Any] = {}) -> None:
        self.request, self.form = request, form
        self.home: Home = request.app.state.home
        self.visitor: Visitor = request.state.visitor
        chooses = self.visitor.owner is None and "owner" in request.query_params
        self._chosen_owner = self.query("owner") if chooses else None
        self.owner = self._chosen_owner if self.visitor.owner is None else self.visitor.owner
        """Whose things lists show: the token's owner, else the one chosen, else None for everyone's."""

    def may_see(self, owner: str | None) -> bool:
        return self.visitor.owner in (None, owner)

    def visible(self, *rows: views.DocumentRow | None) -> list[views.DocumentRow]:
        return [row for row in rows if row and self.may_see(row.owner)]

    def delivery(self) -> views.JoinedDelivery:
        """Reads the delivery that the path names."""
        delivery_id = self.path("delivery_id")
        with self.home.ledger.read() as connection:
            for row in views.delivery_rows(connection, [views.find_delivery_id(connection, delivery_id) or 0]):
                if self.may_see(row.owner):
                    return row
        raise NotFoundError(f"there is no delivery {delivery_id}")

    def document(self, *names: str) -> views.DocumentRow:
        """Reads the first of these documents, by default that in the path. Another owner's counts as unknown."""
        names = names or (paths.document_id(self.path("document_id")),)
        for row in self.document_rows(names).values():
            if self.may_see(row.owner):
                return row
        raise NotFoundError(f"there is no document {names[0]}")

    def decision(self, decision_id: int) -> decision_log.Decision:
        made = decision_log.decision(self.home, decision_id)
        if not self.may_see(made.owner):
            raise NotFoundError(f"there is no decision {decision_id}")
        return made

    def document_rows(self, document_ids: Iterable[str | None]) -> dict[str, views.DocumentRow]:
        """Loads what a page needs to name these documents. The caller checks that the visitor may see them."""
        with self.home.ledger.read() as connection:
            return views.document_rows(connection, document_ids, "document_id")

    def with_names(self, text: str) -> str:
        """Puts file names for the ids of the documents that the visitor may see."""
        rows = self.document_rows(named) if (named := wording.DOCUMENT_ID.findall(text)) else {}
        return wording.with_names(text, {name: row for name, row in rows.items() if self.may_see(row.owner)})

    def path(self, name: str) -> Any:
        value = self.request.path_params[name]
        return _storable(value) if isinstance(value, str) else value

    def query(self, name: str) -> str:
        return _storable(self.request.query_params.get(name, ""))

    def field(self, name: str) -> str:
        return _storable(str(self.form.get(name, "")))

    def fields(self, name: str) -> list[str]:
        """Reads a field that a form has several times."""
        return [_storable(str(each)) for each in FormData(self.form).getlist(name)]

    def number(self, name: str) -> int | None:
        text = self.query(name)
        return int(text) if text.isdecimal() and len(text) < 10 else None

    def day(self, name: str) -> date | None:
        return parse_day(self.query(name)) if self.query(name) else None

    def feed_name(self, feed: str) -> str:
        """Shortens a feed's path as far as it stays unlike all others. One owner's token is told nothing of those."""
        return self._short_feed_names.get(feed, feed)

    @cached_property
    def _short_feed_names(self) -> dict[str, str]:
        with self.home.ledger.read() as connection:
            return wording.short_names(browsing.feeds(connection) if self.visitor.owner is None else [])

    @property
    def page_number(self) -> int:
        return self.number("page") or 1

    @property
    def window(self) -> tuple[int, int]:
        """Offset and size of a list's page. The one row too many shows that another page follows."""
        return (self.page_number - 1) * PAGE, PAGE + 1

    def link(self, path: str, /, **query: object) -> str:
        """Makes an address on this site that keeps the chosen owner."""
        given = {name: value for name, value in ({"owner": self._chosen_owner} | query).items() if value is not None}
        return f"{path}?{urlencode(given)}" if given else path

    @property
    def filters(self) -> dict[str, str]:
        """What the address says of which rows to list, and in what order."""
        return {name: text for name, text in self.request.query_params.items() if text and name not in _NO_FILTERS}

    def again(self, /, **changes: object) -> str:
        """Makes the address of this list's first page, with its filters but for these changes. None drops one."""
        return self.link(quote(self.request.scope["path"]), **self.filters | changes)

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        with self.home.ledger.read() as connection:
            owners = browsing.owners(connection, _OWNERS_LISTED) if self.visitor.owner is None else []
            frame = {"owners": owners, "waiting": queue.length(connection, self.owner)}
        frame |= {"visit": self, "link": self.link, "decided": self._just_decided(), "PAGE": PAGE}
        return HTMLResponse(TEMPLATES.get_template(template).render(frame | values), status)

    def redirect(self, address: str) -> Response:
        """Redirects after a form. The page's script asks for JSON, so that it can show a refusal in the form."""
        return JSONResponse({"then": address}) if wants_json(self.request) else RedirectResponse(address, 303)

    def _just_decided(self) -> decision_log.Decision | None:
        """Finds the decision to confirm. An address names it by id alone, so no link can put words on the page."""
        try:
            return self.decision(decision_id) if (decision_id := self.number("decided")) else None
        except NotFoundError:
            return None


def page(path: str, handler: Callable[[Visit], Response]) -> Route:
    """Routes GET requests to a handler."""
    return Route(path, lambda request: handler(Visit(request)))


def form(path: str, handler: Callable[[Visit], Response], max_bytes: int = FORM_BYTES) -> Route:
    """Routes POST requests to a handler, if they carry the visitor's CSRF secret."""

    async def endpoint(request: Request) -> Response:
        async with request.form(max_files=1, max_fields=2 * PAGE) as fields:
            visit = Visit(request, fields)
            if visit.visitor.csrf is not None and not same_secret(visit.field("csrf"), visit.visitor.csrf):
                raise HTTPException(403, "This page is out of date. Reload it and try again.")
            return await run_in_threadpool(handler, visit)

    return Route(path, endpoint, methods=["POST"], max_body_size=max_bytes)


def parse_day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if not 1900 <= day.year <= 3000:
        raise NotFoundError("there is no such day: write it like 2026-08-14")
    return day


def _storable(text: str) -> str:
    """Removes NULs, at which PostgreSQL raises even in a query."""
    return text.replace("\0", "")


def wants_json(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


def on_this_site(address: str) -> str:
    """Gives the address if it is a path here, and else the front page."""
    local = address.startswith("/") and not address.startswith(("//", "/\\")) and address.isprintable()
    return address if local else "/"
