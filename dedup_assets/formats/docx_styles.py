"""What a Word file says outside its text: the styles, and the numbers of list items."""

import re

from dedup_assets.formats.inline import check_mark
from dedup_assets.formats.ooxml import Element, Package, attribute, number, setting

MAX_INHERITANCE = 20
LEVELS = 9
NO_LIST = "0"
TWIPS_PER_POINT = 20

_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = _by_id(package, "styles", "style", "styleId")
        self._settings: dict[tuple[str | None, tuple[str, ...]], str | None] = {}

    def of_paragraph(self, paragraph: Element, *path: str) -> str | None:
        own = setting(paragraph, "pPr", *path)
        return own or self._inherited(setting(paragraph, "pPr", "pStyle"), ("pPr", *path))

    def of_run(self, properties: Element | None, paragraph_style: str | None, name: str) -> str | None:
        own = setting(properties, name) or self._inherited(setting(properties, "rStyle"), ("rPr", name))
        return own or self._inherited(paragraph_style, ("rPr", name))

    def indent(self, style_id: str | None) -> int | None:
        return indent_of(self._styles.get(style_id))

    def heading_level(self, paragraph: Element) -> int | None:
        """From 1; 0 for the title. Built-in styles keep their English names in every language."""
        style = setting(paragraph, "pPr", "pStyle")
        name = self._inherited(style, ("name",)) or style or ""
        if match := _HEADING.fullmatch(name):
            return int(match[1])
        outline = number(self.of_paragraph(paragraph, "outlineLvl"), LEVELS)
        return 0 if name.lower() == "title" else outline + 1 if 0 <= outline < LEVELS else None

    def _inherited(self, style_id: str | None, path: tuple[str, ...]) -> str | None:
        if (style_id, path) not in self._settings:
            value, style = None, self._styles.get(style_id)
            for _ in range(MAX_INHERITANCE):
                if style is None or (value := setting(style, *path)):
                    break
                style = self._styles.get(setting(style, "basedOn"))
            self._settings[style_id, path] = value
        return self._settings[style_id, path]


class Numbering:
    """Counts list items as Word does, because "clause 5" and "clause 7" differ in nothing else."""

    def __init__(self, package: Package) -> None:
        self._lists = _by_id(package, "numbering", "num", "numId")
        self._definitions = _by_id(package, "numbering", "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, level: int) -> str:
        """Empty for a plain bullet."""
        if list_id not in self._lists or not 0 <= level < LEVELS:
            return ""
        counts = self._counts.setdefault(setting(self._lists[list_id], "abstractNumId"), {})
        restart = setting(_at_level(self._lists[list_id], "lvlOverride", level), "startOverride")
        if restart and (list_id, level) not in self._begun:
            counts[level] = number(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else self._start(list_id, level)
        self._begun.add((list_id, level))
        for deeper in range(level + 1, LEVELS):
            counts.pop(deeper, None)
        definition = self._level(list_id, level)
        if setting(definition, "numFmt") == "bullet":
            return check_mark(setting(definition, "lvlText"))

        def counter(match: re.Match[str]) -> str:
            each = int(match[1]) - 1
            return _spelled(counts.get(each, self._start(list_id, each)), setting(self._level(list_id, each), "numFmt"))

        return re.sub("%([1-9])", counter, (setting(definition, "lvlText") or "")[:100])

    def is_bullet(self, list_id: str, level: int) -> bool:
        """A list that the file does not define is taken to have bullets."""
        if list_id not in self._lists:
            return list_id != NO_LIST
        return setting(self._level(list_id, level), "numFmt") == "bullet"

    def indent(self, list_id: str, level: int) -> int | None:
        return indent_of(self._level(list_id, level)) if list_id in self._lists else None

    def _start(self, list_id: str, level: int) -> int:
        return number(setting(self._level(list_id, level), "start"), 1)

    def _level(self, list_id: str, level: int) -> Element | None:
        own = _at_level(_at_level(self._lists[list_id], "lvlOverride", level), "lvl", level)
        shared = self._definitions.get(setting(self._lists[list_id], "abstractNumId"))
        return own if own is not None else _at_level(shared, "lvl", level)


def indent_of(element: Element | None) -> int | None:
    """The left indent, in points, that a paragraph, style or level of a list states itself."""
    indent = None if element is None else element.find("{*}pPr/{*}ind")
    twips = attribute(indent, "left") or attribute(indent, "start")
    return None if twips is None else number(twips) // TWIPS_PER_POINT


def _by_id(package: Package, kind: str, name: str, key: str) -> dict[str | None, Element]:
    roots = [package.xml(part) for part in package.related(package.main, kind) if package.has(part)]
    return {attribute(each, key) or "": each for root in roots for each in root.iterfind(f"{{*}}{name}")}


def _at_level(parent: Element | None, name: str, level: int) -> Element | None:
    found = () if parent is None else parent.iterfind(f"{{*}}{name}")
    return next((each for each in found if attribute(each, "ilvl") == str(level)), None)


def _spelled(count: int, style: str | None) -> str:
    if style in ("lowerLetter", "upperLetter") and 0 < count < 800:
        label = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif style in ("lowerRoman", "upperRoman") and 0 < count < 4000:
        label = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            label += letters * times
    else:
        return "" if style == "none" else f"{count:02}" if style == "decimalZero" else str(count)
    return label.upper() if style.startswith("upper") else label
