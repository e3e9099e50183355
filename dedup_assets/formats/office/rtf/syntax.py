"""RTF as a tree of groups, control words and text."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dedup_assets.errors import UnreadableError

MAX_DEPTH = 150

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<value>-?\d{1,10})? ?|(?P<text>[^\\{}\r\n\0]+)|(?P<open>\{)|(?P<close>\})"
    rb"|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<literal>[\\{}])|\\(?P<symbol>.)",
    re.DOTALL,
)


class ControlWord(NamedTuple):
    """A control word, or a control symbol such as `~`."""

    name: str
    value: int | None = None


@dataclass(slots=True, eq=False)
class RtfGroup:
    start: int
    end: int = 0
    """0 if the file is cut off within it."""
    fallback_length: int = 1
    """How many characters follow a Unicode one, for programs without Unicode."""
    items: list["RtfGroup | ControlWord | bytearray | str"] = field(default_factory=list)
    """Text is bytes, in the code page of its font, unless the file gives it in Unicode."""
    optional: bool = False
    """It begins with `\\*`: a program that does not know it is to skip it."""

    @property
    def name(self) -> str:
        return self.items[0].name if self.items and isinstance(self.items[0], ControlWord) else ""

    def groups(self, *path: str) -> list["RtfGroup"]:
        """The groups in it: all, or those to which a path of names leads."""
        found = [each for each in self.items if isinstance(each, RtfGroup) and (not path or each.name == path[0])]
        return [each for group in found for each in group.groups(*path[1:])] if path[1:] else found

    def find(self, name: str) -> Iterator["RtfGroup"]:
        """Yields the groups of this name at any depth, but not those within one of them."""
        for group in self.groups():
            yield from [group] if group.name == name else group.find(name)

    def words(self) -> dict[str, int]:
        return {each.name: each.value or 0 for each in self.items if isinstance(each, ControlWord)}

    def text(self, encoding: str = "latin-1") -> str:
        """Its own text, without that of the groups in it."""
        return text_of(self.items, lambda text: text.decode(encoding, "replace"))

    def add_bytes(self, text: bytes) -> None:
        if self.items and isinstance(last := self.items[-1], bytearray):
            last += text
        elif text:
            self.items.append(bytearray(text))


def parse_groups(data: bytes) -> RtfGroup:
    """A group that holds the whole file."""
    stack, to_skip, at = [RtfGroup(0)], 0, 0
    while token := _TOKEN.search(data, at):
        at, kind, group = token.end(), token.lastgroup, stack[-1]
        if kind == "open":
            if len(stack) > MAX_DEPTH:
                raise UnreadableError("damaged", f"Its groups are nested more than {MAX_DEPTH} deep.")
            stack.append(RtfGroup(token.start(), fallback_length=group.fallback_length))
            group.items.append(stack[-1])
            to_skip = 0
        elif kind == "close" and len(stack) > 1:
            stack.pop().end, to_skip = at, 0
        elif kind in ("text", "hex", "literal"):
            text = bytes.fromhex(token[kind].decode()) if kind == "hex" else token[kind]
            group.add_bytes(text[to_skip:])
            to_skip = max(to_skip - len(text), 0)
        elif kind != "close":
            name = (token["word"] or token["symbol"]).decode("latin-1")
            value = int(token["value"]) if token["value"] else None
            if name == "bin":
                start, at = at, at + max(value or 0, 0)
                group.add_bytes(data[start:at].hex().encode())
            elif to_skip:
                to_skip -= 1
            elif name == "uc":
                group.fallback_length = max(value or 0, 0)
            elif name == "u" and value is not None:
                group.items.append(chr(value % 0x10000))
                to_skip = group.fallback_length
            elif name == "*":
                group.optional |= not group.items
            else:
                group.items.append(ControlWord(name, value))
    return stack[0]


def text_of(items: Iterable[object], decode: Callable[[bytearray], str]) -> str:
    """Joins the text among some items. RTF spells a character beyond the basic plane as two."""
    pieces = (each for each in items if isinstance(each, str | bytearray))
    text = "".join(each if isinstance(each, str) else decode(each) for each in pieces)
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Puts a space for whatever XML cannot hold in a name or a label."""
    return re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
