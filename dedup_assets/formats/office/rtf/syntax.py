"""RTF as a tree of groups, control words and text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dedup_assets.errors import UnreadableError

MAX_DEPTH = 150

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<value>-?\d{1,10})? ?|(?P<text>[^\\{}\r\n\0]+)|(?P<open>\{)|(?P<close>\})"
    rb"|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<literal>[\\{}])|\\(?P<symbol>.)",
    re.DOTALL,
)


class Word(NamedTuple):
    """A control word, or a control symbol such as `~`."""

    name: str
    value: int | None = None


class Group:
    __slots__ = ("end", "items", "name", "optional", "start")

    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.items: list[Item] = []
        self.name = ""
        """Its first control word."""
        self.optional = False
        """It begins with `\\*`: a program that does not know it is to skip it."""

    def groups(self, name: str = "") -> Iterator["Group"]:
        return (each for each in self.items if isinstance(each, Group) and name in ("", each.name))

    def find(self, name: str) -> Iterator["Group"]:
        """The groups of this name at any depth, but not those within one of them."""
        for group in self.groups():
            yield from [group] if group.name == name else group.find(name)

    def words(self) -> dict[str, int | None]:
        return dict(each for each in self.items if isinstance(each, Word))

    def text(self, encoding: str = "latin-1") -> str:
        """Its own, without that of the groups in it."""
        pieces = (each for each in self.items if isinstance(each, str | bytearray))
        return joined_surrogates("".join(e if isinstance(e, str) else e.decode(encoding, "replace") for e in pieces))


Item = Group | Word | bytearray | str
"""Text is bytes, in the code page of its font, unless the file gives it in Unicode."""


def parse(data: bytes) -> Group:
    """The outermost group. One that is cut off ends with the file, and its `end` is then its `start`."""
    top = Group(0)
    stack, fallbacks, to_skip, at = [top], [1], 0, 0
    while token := _TOKEN.search(data, at):
        at, kind, group = token.end(), token.lastgroup, stack[-1]
        if kind == "open":
            if len(stack) > MAX_DEPTH:
                raise UnreadableError("damaged", f"Its groups are nested more than {MAX_DEPTH} deep.")
            stack.append(Group(token.start()))
            group.items.append(stack[-1])
            fallbacks.append(fallbacks[-1])
            to_skip = 0
        elif kind == "close" and group is not top:
            stack.pop().end, to_skip = at, 0
            fallbacks.pop()
        elif kind in ("text", "hex", "literal"):
            text = bytes.fromhex(token[kind].decode()) if kind == "hex" else token[kind]
            _add_bytes(group, text[to_skip:])
            to_skip = max(to_skip - len(text), 0)
        elif kind != "close":
            word = Word((token["word"] or token["symbol"]).decode("latin-1"), token["value"] and int(token["value"]))  # type: ignore[arg-type]
            if word.name == "bin":
                start, at = at, at + max(word.value or 0, 0)
                _add_bytes(group, data[start:at].hex().encode())
            elif to_skip:
                to_skip -= 1
            elif word.name == "uc":
                fallbacks[-1] = max(word.value or 0, 0)
            elif word.name == "u" and word.value is not None:
                group.items.append(chr(word.value % 0x10000))
                to_skip = fallbacks[-1]  # What follows is for programs without Unicode.
            else:
                _add_word(group, word)
    return top


def joined_surrogates(text: str) -> str:
    """RTF spells a character beyond the basic plane as two."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """For a name or a label, with a space for whatever XML cannot hold."""
    return re.sub("[\0-\x1f\ufffe\uffff]", " ", joined_surrogates(text))


def _add_bytes(group: Group, text: bytes) -> None:
    if group.items and isinstance(last := group.items[-1], bytearray):
        last += text
    elif text:
        group.items.append(bytearray(text))


def _add_word(group: Group, word: Word) -> None:
    if word.name == "*":
        group.optional |= not group.items
        return
    if not group.items:
        group.name = word.name
    group.items.append(word)
