"""The properties that hold for a Word paragraph, run or cell, once its styles and its theme are applied."""

from collections.abc import Callable
from functools import cache

from dedup_assets.formats.office.docx import marks as docx_marks
from dedup_assets.formats.office.docx.properties import Properties, key_of, overlaid, properties_of, value_of
from dedup_assets.formats.office.ooxml import Element, Package, attribute, is_on, local_name, setting
from dedup_assets.formats.writer import Marks

MAX_INHERITANCE = 20

TableStyle = tuple[str | None, tuple[str, ...]]
"""The style of the table that something is in, and the parts of it that apply there, such as `firstRow`."""
TextStyle = tuple[TableStyle, str | None]
"""With the style of the paragraph."""

_TOGGLES = ("b", "i", "caps", "smallCaps", "strike", "vanish")
"""Set by both a paragraph's style and a run's, they cancel out."""
_THEME_NAMES = {"text": "dk", "dark": "dk", "background": "lt", "light": "lt"}
_THEME_NAMES |= {"followedHyperlink": "folHlink", "hyperlink": "hlink"}
_THEMED = {"color": ("val", "themeColor", "themeTint", "themeShade")}
_THEMED |= {"shd": ("fill", "themeFill", "themeFillTint", "themeFillShade")}


class Styles:
    def __init__(self, package: Package, unknown: Callable[[str], None]) -> None:
        self._package, self.unknown = package, unknown
        self.settings = next(iter(package.related_xml(package.main, "settings")), None)
        themes = package.related_xml(package.main, "theme")
        self._theme_fonts = {
            local_name(fonts.tag)[:5]: attribute(fonts.find("{*}latin"), "typeface") or ""
            for theme in themes
            for fonts in theme.iterfind(".//{*}fontScheme/*")
        }
        self._theme_colours = {
            local_name(colour.tag): each.get("lastClr") or each.get("val", "")
            for theme in themes
            for colour in theme.iterfind("{*}themeElements/{*}clrScheme/*")
            for each in colour
        }
        roots = self.parts("styles")
        self._styles = {attribute(each, "styleId"): each for root in roots for each in root.iterfind("{*}style")}
        self._default_ids = {
            attribute(style, "type"): key for key, style in self._styles.items() if is_on(attribute(style, "default"))
        }
        self._defaults = {
            name: overlaid(*(properties_of(root.find(f"{{*}}docDefaults/{{*}}{name}Default"), name) for root in roots))
            for name in ("pPr", "rPr")
        }
        self._settings: dict[tuple[TextStyle, object], tuple[Marks, bool]] = {}
        self.of, self.inherited = cache(self._of), cache(self._inherited)

    def part(self, name: str) -> Element:
        """With the colours that it takes from the theme spelled out."""
        root = self._package.xml(name)
        for element in root.iter("{*}color", "{*}shd"):
            if len(element.attrib) > 1:
                self._apply_theme(element)
        if next(root.iter("{*}AlternateContent"), None) is not None:
            self.unknown("content that differs by program")
        return root

    def parts(self, kind: str) -> list[Element]:
        return [self.part(each) for each in self._package.related(self._package.main, kind) if self._package.has(each)]

    def check(self, properties: Properties) -> None:
        for name in docx_marks.unknown_in(properties):
            self.unknown(f"the property {name}")

    def id_of(self, kind: str, stated: str | None) -> str | None:
        return stated if stated and stated in self._styles else self._default_ids.get(kind, stated)

    def name(self, style_id: str | None) -> str:
        """Built-in styles keep their English names in every language."""
        return (style_id and setting(self._styles.get(style_id), "name")) or style_id or ""

    def setting_of(self, run: Element, style: TextStyle) -> tuple[Marks, bool]:
        """The marks of a run, and whether it is shown in capitals."""
        key = style, key_of(run.find("{*}rPr"))
        if key not in self._settings:
            self.check(properties := self.of_run(style, properties_of(run, "rPr")))
            marks = docx_marks.run_marks(properties, self._theme_fonts)
            self._settings[key] = marks, is_on(value_of(properties, "caps"))
        return self._settings[key]

    def of_run(self, style: TextStyle, own: Properties) -> Properties:
        inherited = self.inherited(style, "rPr")
        styled = self.of(self.id_of("character", value_of(own, "rStyle")), "rPr")
        both = [name for name in _TOGGLES if is_on(value_of(inherited, name)) and is_on(value_of(styled, name))]
        return overlaid(inherited, styled, {name: {"val": "0"} for name in both}, own)

    def down_from_list(self, style_id: str | None) -> Properties:
        """What a paragraph's style states over its list: all from the ancestor on that names the list."""
        layers = []
        for style in self._lineage(style_id):
            layers.append(properties_of(style, "pPr"))
            if "numPr/numId" in layers[-1]:
                break
        return overlaid(*reversed(layers))

    def _inherited(self, style: TextStyle, name: str) -> Properties:
        (table, conditions), paragraph = style
        of_table = (self.of(table, name, each) for each in conditions)
        return overlaid(self._defaults[name], *of_table, self.of(paragraph, name))

    def _of(self, style_id: str | None, name: str, condition: str = "") -> Properties:
        """A style's properties, or with a `condition` those of a part of a table, such as `firstRow`."""
        layers = []
        for style in self._lineage(style_id):
            parts = (each for each in style.iterfind("{*}tblStylePr") if attribute(each, "type") == condition)
            layers.append(properties_of(next(parts, None) if condition else style, name))
            if setting(style, "name") == "Default Paragraph Font":  # It stands for whatever font the paragraph has.
                layers[-1].pop("rFonts", None)
        return overlaid(*reversed(layers))

    def _lineage(self, style_id: str | None) -> list[Element]:
        styles: list[Element] = []
        while style_id and style_id in self._styles and len(styles) < MAX_INHERITANCE:
            styles.append(self._styles[style_id])
            style_id = setting(styles[-1], "basedOn")
        if len(styles) == MAX_INHERITANCE:
            self.unknown("a long chain of styles")
        return styles

    def _apply_theme(self, element: Element) -> None:
        """Word keeps the stated colour in step with the theme's. Other programs leave it black."""
        plain, *themed = _THEMED[local_name(element.tag)]
        name, *changes = (attribute(element, each) or "" for each in themed)
        stem = name.rstrip("123456")
        rgb = self._theme_colours.get(_THEME_NAMES.get(stem, stem) + name.removeprefix(stem))
        if rgb and (not any(changes) or attribute(element, plain) in (None, "auto", "000000")):
            key = next((each for each in element.attrib if local_name(each) == plain), plain)
            element.set(key, "/".join([rgb, *changes]) if any(changes) else rgb)
