"""JSON and JSON Lines. Layout and escapes are ignored; keys, their order, nesting and the digits of numbers count."""

import json
import re

from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of_blocks
from dedup_assets.formats.text import plain
from dedup_assets.records import Block, Kind, Structure

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]++|\\.)*+"|\}[ \t\r\n]*+,|[,:]|[ \t\r\n]+')
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": " ↵ ", "\t": " ⇥ ", "\r": "", "\0": "␀"})
_MARKS = {"}": "},\n", ",": ", ", ":": ": "}
# Values are only checked, so none is built.
_CHECKER = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)


def read_text(source: str) -> Structure:
    """A paragraph ends with each value of the file, and with each object that is followed by more.

    What is not valid JSON is read as plain text.
    """
    try:
        values = _values(source)
    except (ValueError, RecursionError):
        return plain.read_text(source)
    lines = [line for value in values for line in _STRING_OR_MARK.sub(_spelled, value).split("\n")]
    return Structure(media_type="application/json", blocks=[Block(Kind.CODE, line) for line in lines])


def model(source: str) -> Model:
    """The remainder is every token, with its strings in one spelling."""
    structure = read_text(source)
    if structure.media_type != "application/json":
        return plain.model(source)
    structure.unseen = [_STRING_OR_MARK.sub(_exact, value) for value in _values(source)]
    return model_of_blocks(structure)


def _exact(match: re.Match[str]) -> str:
    return json.dumps(json.loads(match[0])) if match[0][0] == '"' else "".join(match[0].split())


def _values(source: str) -> list[str]:
    values, end = [], 0
    while (start := _SPACE.match(source, end).end()) < len(source):  # type: ignore[union-attr]
        _, end = _CHECKER.raw_decode(source, start)
        values.append(source[start:end])
    return values


def _spelled(match: re.Match[str]) -> str:
    token = match[0]
    if token[0] != '"':
        return _MARKS.get(token[0], "")
    if "\\" not in token:
        return token
    return '"' + json.loads(token).translate(_ESCAPES).encode(errors="backslashreplace").decode() + '"'
