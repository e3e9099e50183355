"""The items of OpenDocument lists, and numbered headings."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from dedup_assets.formats.office.lists import MAX_LEVELS, ListCounts, ListLevel, next_label
from dedup_assets.formats.office.odf.package import qualified_name
from dedup_assets.formats.office.odf.styles import OdfProperties, OdfStyles
from dedup_assets.formats.office.xml import Element, attribute, attributes, local_name, to_int
from dedup_assets.formats.writer import BULLET

PARAGRAPHS = ("text:p", "text:h")
INERT = {f"text:{name}" for name in ("soft-page-break", "sequence-decls", "bookmark", "bookmark-start", "bookmark-end")}


class OdfListItem(NamedTuple):
    label: str
    is_bullet: bool
    definition: Element
    """Of its level, in the list's style."""

    @property
    def indents(self) -> OdfProperties:
        """The `margin-left` and `text-indent` that the list gives its paragraph."""
        values = {key: value for each in self.definition.iter() for key, value in attributes(each).items()}
        own: OdfProperties = {name: values[name] for name in ("margin-left", "text-indent") if name in values}
        return own or {"margin-left": values.get("space-before", "")}


class OdfLists:
    def __init__(self, styles: OdfStyles, unknown: Callable[[str], None]) -> None:
        self._styles, self._unknown = styles, unknown
        self._counts: dict[tuple[str, str], ListCounts] = {}
        self._levels = cache(self._levels_of)

    def blocks(
        self, element: Element, style: str = "", level: int = 0, counts: ListCounts | None = None
    ) -> Iterator[tuple[Element, OdfListItem | None]]:
        """Yields what a list and the lists in it hold, and counts each item's first paragraph."""
        values = attributes(element)
        style = values.get("style-name") or style
        if counts is None:
            key = ("id", values["continue-list"]) if "continue-list" in values else ("style", style)
            counts = self._counts.get(key, {}) if key[0] == "id" or values.get("continue-numbering") == "true" else {}
        self._counts["style", style] = self._counts["id", values.get("id", "")] = counts
        for entry in element:
            is_numbered = qualified_name(entry) == "text:list-item"
            if not is_numbered and qualified_name(entry) != "text:list-header":
                yield entry, None
                continue
            for child in entry:
                if (name := qualified_name(child)) == "text:list":
                    yield from self.blocks(child, style, level + 1, counts)
                elif name in PARAGRAPHS:
                    named = self._styles.inherited("paragraph", attribute(child, "style-name"), "list-style-name")
                    own = attribute(entry, "style-override") or style or named or ""
                    item = self._next(own, level, counts if is_numbered else {}, attribute(entry, "start-value"))
                    self._unknown("" if item else "a kind of list")
                    yield child, item._replace(label="") if item and not is_numbered else item
                else:
                    yield child, None
                is_numbered &= name in INERT

    def heading_number(self, style: str, level: int) -> OdfListItem | None:
        if self._styles.inherited("paragraph", style, "list-style-name") not in (None, "Outline"):
            return None
        return self._next("Outline", level - 1, self._counts.setdefault(("style", "Outline"), {}))

    def _next(self, style: str, level: int, counts: ListCounts, start: str = "") -> OdfListItem | None:
        """Counts an item. None if the style does not define its level."""
        elements, levels = self._levels(style)
        if level not in elements:
            return None
        if start:
            counts[level] = to_int(start, 1) - 1
        return OdfListItem(next_label(levels, level, counts, self._unknown), levels[level].is_bullet, elements[level])

    def _levels_of(self, name: str) -> tuple[dict[int, Element], list[ListLevel]]:
        style = self._styles.find(name, "list-style", "outline-style")
        defined = () if style is None else style
        elements = {at: each for each in defined if 0 <= (at := to_int(attribute(each, "level")) - 1) < MAX_LEVELS}
        numerals, levels = [attribute(elements.get(at), "num-format") for at in range(MAX_LEVELS)], []
        for at in range(MAX_LEVELS):
            values = attributes(elements.get(at))
            kind = local_name(elements[at].tag).rpartition("-")[2] if at in elements else ""
            shown = range(max(at + 1 - to_int(values.get("display-levels"), 1), 0), at + 1)
            numbers = ".".join(f"%{each + 1}%" for each in shown if numerals[each])
            label = values.get("num-prefix", "") + numbers + values.get("num-suffix", "")
            is_bullet = kind in ("bullet", "image")
            is_known = kind == "bullet" if is_bullet else attribute(style, "consecutive-numbering") != "true"
            pattern = values.get("bullet-char", BULLET) if is_bullet else values.get("num-list-format") or label
            levels.append(ListLevel(pattern, is_bullet, is_known, numerals[at], to_int(values.get("start-value"), 1)))
        return elements, levels
