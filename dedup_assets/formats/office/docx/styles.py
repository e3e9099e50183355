"""The properties that hold for a Word paragraph, run or cell, once its styles and its theme are applied."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

from dedup_assets.formats.office.docx.marks import run_marks, unknown_property
from dedup_assets.formats.office.docx.properties import WordProperties, cache_key, cascade, properties_of, value_of
from dedup_assets.formats.office.marks import BLACK
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.themes import Theme
from dedup_assets.formats.office.xml import Element, attribute, child_value, find_all, is_on, local_name
from dedup_assets.formats.writer import Marks

MAX_INHERITANCE = 20

_TOGGLES = ("b", "i", "caps", "smallCaps", "strike", "vanish")
"""Set by both a paragraph's style and a run's, they cancel out."""
_THEME_NAMES = {"text": "dk", "dark": "dk", "background": "lt", "light": "lt"}
_THEME_NAMES |= {"followedHyperlink": "folHlink", "hyperlink": "hlink"}
_THEMED = {"color": ("val", "themeColor", "themeTint", "themeShade")}
_THEMED |= {"shd": ("fill", "themeFill", "themeFillTint", "themeFillShade")}


class StyleIds(NamedTuple):
    """The styles that hold at some place."""

    table: str = ""
    conditions: tuple[str, ...] = ()
    """The parts of the table's style that apply there, such as `firstRow`."""
    paragraph: str = ""


class DocxStyles:
    def __init__(self, package: ZipPackage, unknown: Callable[[str], None]) -> None:
        self.package, self.unknown = package, unknown
        self.theme = Theme(package, package.main)
        roots = self.related_xml("styles")
        self._styles = {attribute(each, "styleId"): each for each in find_all(roots, "style")}
        self._default_ids = {
            attribute(style, "type"): key for key, style in self._styles.items() if is_on(attribute(style, "default"))
        }
        self._defaults = find_all(roots, "docDefaults")
        self._run_formats: dict[Hashable, tuple[Marks, bool]] = {}
        self.of, self.inherited = cache(self._of), cache(self._inherited)

    def xml(self, part: str) -> Element:
        """Parses a part, and spells out the colours that it takes from the theme."""
        root = self.package.xml(part)
        for element in root.iter("{*}color", "{*}shd"):
            if len(element.attrib) > 1:
                self._apply_theme(element)
        if next(root.iter("{*}AlternateContent"), None) is not None:
            self.unknown("content that differs by program")
        return root

    def related_xml(self, kind: str) -> list[Element]:
        return [self.xml(each) for each in self.package.related(self.package.main, kind) if self.package.has_part(each)]

    def check(self, properties: WordProperties) -> WordProperties:
        self.unknown(unknown_property(properties))
        return properties

    def id_or_default(self, kind: str, style_id: str) -> str:
        return style_id if style_id and style_id in self._styles else self._default_ids.get(kind, style_id)

    def name(self, style_id: str) -> str:
        """Built-in styles keep their English names in every language."""
        return style_id and (child_value(self._styles.get(style_id), "name") or style_id)

    def run_format(self, run: Element, ids: StyleIds) -> tuple[Marks, bool]:
        """The marks of a run, and whether it is shown in capitals."""
        if (key := (ids, cache_key(run, "rPr"))) not in self._run_formats:
            properties = self.check(self.of_run(ids, properties_of(run, "rPr")))
            self._run_formats[key] = run_marks(properties, self.theme), is_on(value_of(properties, "caps"))
        return self._run_formats[key]

    def of_run(self, ids: StyleIds, own: WordProperties) -> WordProperties:
        inherited = self.inherited(ids, "rPr")
        styled = self.of(self.id_or_default("character", value_of(own, "rStyle")), "rPr")
        both = [name for name in _TOGGLES if is_on(value_of(inherited, name)) and is_on(value_of(styled, name))]
        return cascade(inherited, styled, {name: {"val": "0"} for name in both}, own)

    def layers(self, style_id: str, group: str, condition: str = "") -> list[WordProperties]:
        """What a style and each ancestor state in a group such as `pPr`, for all of a table or for a part of it."""
        layers: list[WordProperties] = []
        while style_id and (style := self._styles.get(style_id)) is not None and len(layers) < MAX_INHERITANCE:
            parts = (each for each in style.iterfind("{*}tblStylePr") if attribute(each, "type") == condition)
            layers.insert(0, properties_of(next(parts, None) if condition else style, group))
            if child_value(style, "name") == "Default Paragraph Font":  # It stands for the paragraph's font.
                layers[0].pop("rFonts", None)
            style_id = child_value(style, "basedOn")
        if len(layers) == MAX_INHERITANCE:
            self.unknown("a long chain of styles")
        return layers

    def _of(self, style_id: str, group: str, condition: str = "") -> WordProperties:
        return cascade(*self.layers(style_id, group, condition))

    def _inherited(self, ids: StyleIds, group: str) -> WordProperties:
        defaults = (properties_of(each, f"{group}Default/{group}") for each in self._defaults)
        of_table = (self.of(ids.table, group, each) for each in ids.conditions)
        return cascade(*defaults, *of_table, self.of(ids.paragraph, group))

    def _apply_theme(self, element: Element) -> None:
        """Word keeps the stated colour in step with the theme's. Other programs leave it black."""
        plain, *themed = _THEMED[local_name(element.tag)]
        name, *changes = (attribute(element, each) for each in themed)
        stem = name.rstrip("123456")
        rgb = self.theme.colours.get(_THEME_NAMES.get(stem, stem) + name.removeprefix(stem))
        if rgb and (not any(changes) or attribute(element, plain) in ("", "auto", BLACK)):
            key = next((each for each in element.attrib if local_name(each) == plain), plain)
            element.set(key, "/".join([rgb, *changes]) if any(changes) else rgb)
