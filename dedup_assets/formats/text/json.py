"""JSON and JSON Lines. Layout and escapes are ignored; keys, their order, nesting and the digits of numbers count."""

import json
import re
from collections.abc import Iterator

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.decoding import decode_file
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import model_from_blocks
from dedup_assets.formats.text import plain
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.store.packed_blocks import collect_blocks
from dedup_assets.text.long_texts import join_lazily, split_lazily, substitute

_NO_SPACE = re.compile(r"[^ \t\r\n]")
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]++|\\.)*+"|\}[ \t\r\n]*+,|[,:]|[ \t\r\n]+')
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": " ↵ ", "\t": " ⇥ ", "\r": "", "\0": "␀"})
_MARKS = {"}": "},\n", ",": ", ", ":": ": "}
# Values are only checked, so none is built.
_CHECKER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)


def read(data: bytes, options: ReadOptions) -> Structure:
    """Reads a block for each value of the file. What is not valid JSON is read as plain text."""
    return _structure(decode_file(data, options.encoding)) or plain.read(data, options)


def model(data: bytes, options: ReadOptions) -> Model:
    """The remainder is every token, with its strings in one spelling."""
    if not (structure := _structure(source := decode_file(data, options.encoding))):
        return plain.model(data, options)
    structure.unseen = [join_lazily("\n", (substitute(_STRING_OR_MARK, _canonical, each) for each in _values(source)))]
    return model_from_blocks(structure)


def _structure(source: str) -> Structure | None:
    """A block also ends with each object that is followed by more."""
    texts = (substitute(_STRING_OR_MARK, _readable, value) for value in _values(source))
    try:
        blocks = collect_blocks(Block(Kind.CODE, line) for text in texts for line in split_lazily(text, "\n"))
    except (ValueError, RecursionError):
        return None
    return Structure(media_type="application/json", blocks=blocks) if blocks else None


def _canonical(match: re.Match[str]) -> str:
    return json.dumps(json.loads(match[0])) if match[0][0] == '"' else "".join(match[0].split())


def _values(source: str) -> Iterator[str]:
    """Yields the source of each top-level value. Raises ValueError or RecursionError at one that is not valid."""
    end = 0
    while start := _NO_SPACE.search(source, end):
        end = _CHECKER.raw_decode(source, start.start())[1]
        yield source[start.start() : end]


def _readable(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] != '"':
        return _MARKS.get(token[0], "")
    if "\\" not in token:
        return token
    return '"' + json.loads(token).translate(_ESCAPES).encode(errors="backslashreplace").decode() + '"'
