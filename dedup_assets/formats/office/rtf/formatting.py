"""The fonts and colours of an RTF file, and the formatting that its control words have set so far."""

import codecs
import re
from collections.abc import Callable
from copy import copy
from functools import cache, lru_cache

from dedup_assets.formats.office.docx.properties import Properties
from dedup_assets.formats.office.docx.styles import MAX_INHERITANCE
from dedup_assets.formats.office.rtf import words
from dedup_assets.formats.office.rtf.syntax import Group, Word, printable

MAX_TAB_STOPS = 64
MAX_NAME = 100

_SYMBOLS = "symbols"
_CODE_PAGES = {0: "cp1252", 2: _SYMBOLS, 77: "mac_roman", 128: "cp932", 129: "cp949", 130: "johab", 134: "gbk"}
_CODE_PAGES |= {136: "cp950", 161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256"}
_CODE_PAGES |= {186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250", 254: "cp437", 255: "cp850"}
_OF_THE_FILE = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_BORDER = re.compile(r"(cl|tr|)brdr(t|b|l|r|h|v|btw)")
_BORDER_GROUPS = {"": ("paragraph", "pBdr"), "cl": ("cell", "tcBorders"), "tr": ("row", "tblBorders")}


class Tables:
    """What the head of the file defines."""

    def __init__(self, document: Group, unknown: Callable[[str], None]) -> None:
        self.unknown = unknown
        stated = document.words()
        named = next((page for word, page in _OF_THE_FILE.items() if word in stated), "cp1252")
        self.encoding = self._code_page(stated.get("ansicpg")) or named
        self.default_font = stated.get("deff") or 0
        self._fonts: dict[int | None, tuple[str, str]] = {}
        self._colours: list[str] = []
        for table in document.groups("fonttbl"):
            for group in (table, *table.groups()):
                for entry, name in _entries(group):
                    page = self._code_page(entry.get("cpg")) or _CODE_PAGES.get(entry.get("fcharset") or -1)
                    self._fonts[entry.get("f")] = printable(name).strip()[:MAX_NAME], page or self.encoding
        for table in document.groups("colortbl"):
            for entry, _ in _entries(table):
                parts = (f"{(entry.get(each) or 0) % 256:02x}" for each in ("red", "green", "blue"))
                self._colours.append("".join(parts) if entry else "auto")
        self.styles = {each.words()["s"]: each for sheet in document.groups("stylesheet") for each in sheet.groups("s")}
        self.text_style = cache(self._text_style)

    def _text_style(self, number: int | None) -> list[Word]:
        """What a paragraph's style and its ancestors say of text. Word repeats all of it, LibreOffice only some."""
        stated: dict[str, int | None] = {}
        for _ in range(MAX_INHERITANCE):
            if number not in self.styles:
                break
            own = self.styles[number].words()
            stated, number = own | stated, own.get("sbasedon")
        return [Word(name, stated[name]) for name in words.INHERITED if name in stated]

    def font(self, number: int) -> str:
        return self._fonts.get(number, ("",))[0]

    def colour(self, number: int) -> str:
        return self._colours[number] if 0 <= number < len(self._colours) else "auto"

    def decoded(self, text: bytearray, font: int) -> str:
        encoding = self._fonts.get(font, ("", self.encoding))[1]
        if encoding == _SYMBOLS:  # Word keeps a symbol font's signs in the private area.
            return "".join(chr(each if each < 0x80 else 0xF000 + each) for each in text)
        return text.decode(encoding, "replace")

    def _code_page(self, number: int | None) -> str | None:
        try:
            return codecs.lookup({10000: "mac_roman", 42: "cp1252"}.get(number, f"cp{number}")).name if number else None
        except LookupError:
            self.unknown(f"the code page {number}")
            return None


def _entries(table: Group) -> list[tuple[dict[str, int | None], str]]:
    """The words and the text of each entry. A semicolon ends one."""
    entries: list[tuple[dict[str, int | None], str]] = []
    stated: dict[str, int | None] = {}
    text: list[str] = []
    for item in table.items:
        if isinstance(item, Word):
            stated[item.name] = item.value
        elif not isinstance(item, Group):
            *ended, rest = (item if isinstance(item, str) else item.decode("latin-1")).split(";")
            for each in ended:
                entries.append((stated, "".join([*text, each])))
                stated, text = {}, []
            text.append(rest)
    return entries + [(stated, "".join(text))] * bool(stated)


class Formatting:
    """As Word's properties. A group works on a copy, so they are replaced and never changed in place."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.stated: dict[str, Properties] = {"run": {}, "paragraph": {}, "cell": {}, "row": {}}
        self.font = self._other_font = tables.default_font
        self._script = ""
        self._tab: dict[str, str] = {}
        self._border: tuple[str, list[str]] = ("paragraph", [])
        """Those that the words about lines describe."""
        self.apply(Word("plain"))

    def copy(self) -> "Formatting":
        other = copy(self)
        other.stated = dict(self.stated)
        return other

    def decoded(self, text: bytearray) -> str:
        return self._tables.decoded(text, self._other_font if self._script == "dbch" else self.font)

    def apply(self, word: Word) -> None:
        name, value = word.name, word.value or 0
        if self._of_run(name, value, word.value != 0) or self._of_paragraph(name, value) or self._of_box(name, value):
            return
        if not _is_inert(name) and (name not in words.DEFAULTS or words.DEFAULTS[name] != word.value):
            self._tables.unknown(f"the control word {name}")

    def _set(self, group: str, name: str, **attributes: object) -> None:
        own = self.stated[group]
        self.stated[group] = own | {name: own.get(name, {}) | {key: str(each) for key, each in attributes.items()}}

    def _of_run(self, name: str, value: int, on: bool) -> bool:
        if name == "plain":
            self.stated["run"], self._script = {"sz": {"val": "24"}}, ""
            self._of_run("f", self._tables.default_font, True)
        elif name in ("loch", "hich", "dbch"):
            self._script = name
        elif name == "f":
            self.font = self._other_font = value
            self._set("run", "rFonts", ascii=self._tables.font(value))
        elif name == "af" and self._script == "dbch":
            self._other_font = value
        elif name in ("ltrch", "rtlch"):
            self._script = ""
            self._set("run", "rtl", val=int(name == "rtlch"))
        elif name in words.SWITCHES:
            self._set("run", words.SWITCHES[name], val=int(on))
            if name in ("b", "i") and self.stated["run"].get("rtl") == {"val": "1"}:
                self._set("run", f"{name}Cs", val=int(on))
        elif name in words.UNDERLINES:
            self._set("run", "u", val=words.UNDERLINES[name] if on else "none")
        elif name in words.SHIFTS:
            self._set("run", "vertAlign", val=words.SHIFTS[name] if on else "baseline")
        elif name in ("up", "dn"):
            self._set("run", "position", val=(value or 6 * on) * (1 if name == "up" else -1))
        elif name in ("fs", "afs"):
            self._set("run", "sz" if name == "fs" else "szCs", val=value)
        elif name == "ulc":
            self._set("run", "u", color=self._tables.colour(value))
        elif name in ("cf", "highlight"):
            colour = self._tables.colour(value) if value or name == "cf" else "none"
            self._set("run", "color" if name == "cf" else name, val=colour)
        else:
            return False
        return True

    def _of_paragraph(self, name: str, value: int) -> bool:
        if name == "pard":
            self.stated["paragraph"], self._tab = {}, {}
        elif name in words.ALIGNMENTS:
            self._set("paragraph", "jc", val=words.ALIGNMENTS[name])
        elif name in words.INDENTS:
            self._set("paragraph", "ind", **{words.INDENTS[name]: value})
        elif name in words.NUMBERS:
            self._set("paragraph", words.NUMBERS[name], val=value)
            for word in self._tables.text_style(value) if name == "s" else ():
                self.apply(word)
        elif name == "intbl":
            self._set("paragraph", name)
        elif name in ("ltrpar", "rtlpar"):
            self._set("paragraph", "bidi", val=int(name == "rtlpar"))
        elif name in words.TABS:
            self._tab = self._tab | dict([words.TABS[name]])
        elif name == "tx" and len(self.stated["paragraph"]) < MAX_TAB_STOPS:
            self._set("paragraph", f"tabs/{value}", pos=value, **{"val": "left", **self._tab})
            self._tab = {}
        else:
            return False
        return True

    def _of_box(self, name: str, value: int) -> bool:
        """Borders, shading and merged cells."""
        group, sides = self._border
        if found := _BORDER.fullmatch(name):
            group, holder = _BORDER_GROUPS[found[1]]
            self._border = group, [f"{holder}/{words.SIDES[found[2]]}"]
        elif name == "box":
            self._border = "paragraph", [f"pBdr/{words.SIDES[each]}" for each in "tblr"]
        elif name == "chbrdr":
            self._border = "run", ["bdr"]
        elif name in words.BORDER_STYLES or name in ("brdrw", "brdrcf"):
            measures = {"brdrw": {"sz": round(value * 0.4)}, "brdrcf": {"color": self._tables.colour(value)}}
            for side in sides:
                self._set(group, side, **measures.get(name, {"val": words.BORDER_STYLES.get(name)}))  # type: ignore[arg-type]
        elif name in words.SHADING:
            group, key = words.SHADING[name]
            pattern = {0: "clear", 10_000: "solid"}.get(value, f"pct{value // 100}")
            self._set(
                group, "shd", **{key: pattern if key == "val" else self._tables.colour(value) if value else "auto"}
            )
        elif name in words.MERGES:
            self._set("cell", "vMerge", val=words.MERGES[name])
        elif name == "trrh":
            self._set("row", "trHeight", val=abs(value), hRule="exact" if value < 0 else "atLeast")
        else:
            return False
        return True


@lru_cache(maxsize=1024)
def _is_inert(name: str) -> bool:
    return bool(words.INERT.fullmatch(name))
