"""The fonts and colours of an RTF file, and the formatting that its control words have set so far."""

import codecs
from collections.abc import Callable, Iterator
from copy import copy
from functools import cache, lru_cache

from dedup_assets.formats.office.docx.properties import WordProperties, value_of
from dedup_assets.formats.office.docx.styles import MAX_INHERITANCE
from dedup_assets.formats.office.marks import SIDES
from dedup_assets.formats.office.rtf import words
from dedup_assets.formats.office.rtf.syntax import ControlWord, RtfGroup, printable, text_of
from dedup_assets.formats.office.xml import to_int

MAX_TAB_STOPS, MAX_NAME = 64, 100

_SYMBOLS = "symbols"
_CODE_PAGES = {2: _SYMBOLS, 77: "mac_roman", 128: "cp932", 129: "cp949", 130: "johab", 134: "gbk"}
_CODE_PAGES |= {136: "cp950", 161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256"}
_CODE_PAGES |= {186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250", 254: "cp437", 255: "cp850"}
_OF_THE_FILE = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_BORDERS = {"box": ("paragraph", [f"pBdr/{side}" for side in SIDES]), "chbrdr": ("run", ["bdr"])} | {
    f"{prefix}brdr{letter}": (owner, [f"{group}/{side}"])
    for prefix, owner, group in (("", "paragraph", "pBdr"), ("cl", "cell", "tcBorders"), ("tr", "row", "tblBorders"))
    for letter, side in words.SIDES.items()
}
"""The words that name borders, which the words after them describe."""


class RtfHeader:
    """What the head of the file defines."""

    def __init__(self, document: RtfGroup, unknown: Callable[[str], None]) -> None:
        self.unknown, values = unknown, document.words()
        named = next((page for word, page in _OF_THE_FILE.items() if word in values), "cp1252")
        self.encoding = self._code_page(values.get("ansicpg")) or named
        self.default_font = values.get("deff", 0)
        self.fonts: dict[int | None, str] = {}
        self.encodings: dict[int | None, str | None] = {}
        for font, name in _entries([each for table in document.groups("fonttbl") for each in (table, *table.groups())]):
            self.fonts[font.get("f")] = printable(name).strip()[:MAX_NAME]
            self.encodings[font.get("f")] = self._code_page(font.get("cpg")) or _CODE_PAGES.get(font.get("fcharset", 0))
        self.colours = {
            number: bytes(entry.get(each, 0) % 256 for each in ("red", "green", "blue")).hex()
            for number, (entry, _) in enumerate(_entries(document.groups("colortbl")))
            if entry
        }
        self.styles = {each.words()["s"]: each for each in document.groups("stylesheet", "s")}
        self.style_words = cache(self._style_words)

    def _style_words(self, number: int | None) -> list[ControlWord]:
        """What a paragraph's style and its ancestors say of text."""
        found: dict[str, ControlWord] = {}
        for _ in range(MAX_INHERITANCE):
            if number is not None and (style := self.styles.get(number)):
                found = {each.name: each for each in style.items if isinstance(each, ControlWord)} | found
                number = style.words().get("sbasedon")
        return [found[name] for name in words.INHERITED if name in found]

    def _code_page(self, number: int | None) -> str | None:
        try:
            return codecs.lookup({10000: "mac_roman", 42: "cp1252"}.get(number, f"cp{number}")).name if number else None
        except LookupError:
            self.unknown(f"the code page {number}")
            return None


def _entries(tables: list[RtfGroup]) -> Iterator[tuple[dict[str, int], str]]:
    """Yields the words and the text of each entry in these tables. A semicolon ends one."""
    for table in tables:
        values: dict[str, int] = {}
        text: list[str] = []
        for item in table.items:
            if isinstance(item, ControlWord):
                values[item.name] = item.value or 0
            elif not isinstance(item, RtfGroup):
                *ended, rest = (item if isinstance(item, str) else item.decode("latin-1")).split(";")
                for each in ended:
                    yield values, text_of([*text, each], str)
                    values, text = {}, []
                text.append(rest)
        if values:
            yield values, text_of(text, str)


class RtfFormatting:
    """Word's properties by their owner. A group works on a copy, so they are replaced and never changed in place."""

    def __init__(self, header: RtfHeader) -> None:
        self._header = header
        self.of: dict[str, WordProperties] = {each: {} for each in ("paragraph", "tab", "table", "row", "cell")}
        self._font = self._double_byte_font = header.default_font
        self._is_double_byte = False
        self._borders: tuple[str, list[str]] = ("paragraph", [])
        self.apply(ControlWord("plain"))

    def copy(self) -> "RtfFormatting":
        other = copy(self)
        other.of = dict(self.of)
        return other

    def table_depth(self) -> int:
        """In how many tables the paragraph is."""
        return max(to_int(value_of(self.of["table"], name)) for name in ("depth", "inside"))

    def decode(self, text: bytearray) -> str:
        encoding = self._header.encodings.get(self._double_byte_font if self._is_double_byte else self._font)
        if encoding == _SYMBOLS:  # Word keeps a symbol font's signs in the private area.
            return "".join(chr(each if each < 0x80 else 0xF000 + each) for each in text)
        return text.decode(encoding or self._header.encoding, "replace")

    def apply(self, word: ControlWord) -> None:
        name, number = word.name, word.value or 0
        if name in ("plain", "ltrch", "rtlch", "loch", "hich", "dbch"):
            self._is_double_byte = name == "dbch"
        if name in words.PROPERTIES:
            self._set_property(words.PROPERTIES[name], word.value)
            if name in ("b", "i") and value_of(self.of["run"], "rtl") == "1":
                self.apply(word._replace(name=f"a{name}"))
            for inherited in self._header.style_words(number) if name == "s" else ():
                self.apply(inherited)
        elif name == "plain":
            self.of["run"] = {"sz": {"val": "24"}}
            self.apply(ControlWord("f", self._header.default_font))
        elif name == "pard":
            self.of |= {"paragraph": {}, "tab": {}, "table": {}}
        elif name == "f":
            self._font = self._double_byte_font = number
            self._set("run", "rFonts", ascii=self._header.fonts.get(number, ""))
        elif name == "af" and self._is_double_byte:
            self._double_byte_font = number
        elif name in ("up", "dn"):
            self._set("run", "position", val=(6 if word.value is None else number) * (1 if name == "up" else -1))
        elif name == "tx" and len(self.of["paragraph"]) < MAX_TAB_STOPS:
            tab, self.of["tab"] = self.of["tab"], {}
            alignment, leader = value_of(tab, "tab") or "left", value_of(tab, "leader")
            self._set("paragraph", f"tabs/{number}", pos=number, val=alignment, leader=leader)
        elif name in _BORDERS:
            self._borders = _BORDERS[name]
        elif name == "brdrw":
            self._set("border", "", sz=round(number * 0.4))
        elif name == "trrh":
            self._set("row", "trHeight", val=abs(number), hRule="exact" if number < 0 else "atLeast")
        elif not _is_inert(name) and (name, word.value) not in words.DEFAULTS.items():
            self._header.unknown(f"the control word {name}")

    def _set_property(self, rule: words.WordProperty, number: int | None) -> None:
        value, amount = rule.value, number or 0
        if rule.off and (number == 0 or (number is None and value in (words.COLOUR, words.PATTERN))):
            value = rule.off
        elif value == words.NUMBER:
            value = str(amount)
        elif value == words.COLOUR:
            value = self._header.colours.get(amount, "auto")
        elif value == words.PATTERN:
            value = "solid" if amount == 10_000 else f"pct{amount // 100}"
        self._set(rule.owner, rule.name, **{rule.attribute: value})

    def _set(self, owner: str, name: str, **attributes: object) -> None:
        owner, names = self._borders if owner == "border" else (owner, [name])
        own, values = self.of[owner], {key: str(each) for key, each in attributes.items()}
        self.of[owner] = own | {each: own.get(each, {}) | values for each in names}


_is_inert = lru_cache(maxsize=1024)(words.INERT.fullmatch)
