"""JSON and JSON Lines. Layout and escapes are ignored; keys, their order, nesting and the digits of numbers count."""

import json
import re

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.decoding import decode_file
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import model_from_blocks
from dedup_assets.formats.text import plain
from dedup_assets.records import Block, Kind, Structure

_NO_SPACE = re.compile(r"[^ \t\r\n]")
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]++|\\.)*+"|\}[ \t\r\n]*+,|[,:]|[ \t\r\n]+')
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": " ↵ ", "\t": " ⇥ ", "\r": "", "\0": "␀"})
_MARKS = {"}": "},\n", ",": ", ", ":": ": "}
# Values are only checked, so none is built.
_CHECKER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)


def read(data: bytes, options: ReadOptions) -> Structure:
    """Reads a block for each value of the file. What is not valid JSON is read as plain text."""
    return _structure(values) if (values := _values(decode_file(data, options.encoding))) else plain.read(data, options)


def model(data: bytes, options: ReadOptions) -> Model:
    """The remainder is every token, with its strings in one spelling."""
    if not (values := _values(decode_file(data, options.encoding))):
        return plain.model(data, options)
    return model_from_blocks(_structure(values), [_STRING_OR_MARK.sub(_canonical, value) for value in values])


def _structure(values: list[str]) -> Structure:
    """A block also ends with each object that is followed by more."""
    lines = [line for value in values for line in _STRING_OR_MARK.sub(_readable, value).split("\n")]
    return Structure(media_type="application/json", blocks=[Block(Kind.CODE, line) for line in lines])


def _canonical(match: re.Match[str]) -> str:
    return json.dumps(json.loads(match[0])) if match[0][0] == '"' else "".join(match[0].split())


def _values(source: str) -> list[str]:
    """The source of each top-level value; none if any is not valid."""
    values, end = [], 0
    while start := _NO_SPACE.search(source, end):
        try:
            _, end = _CHECKER.raw_decode(source, start.start())
        except (ValueError, RecursionError):
            return []
        values.append(source[start.start() : end])
    return values


def _readable(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] != '"':
        return _MARKS.get(token[0], "")
    if "\\" not in token:
        return token
    return '"' + json.loads(token).translate(_ESCAPES).encode(errors="backslashreplace").decode() + '"'
