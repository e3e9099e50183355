"""Bytes to blocks: `read` recognises a file by its content and hands it to that format's reader."""

import re
from functools import cache
from importlib import import_module
from types import ModuleType

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import Format, ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of_blocks
from dedup_assets.formats.registry import READERS, RECOGNITION_VERSION, UNKNOWN, recognise
from dedup_assets.plugins import load_plugin
from dedup_assets.records import Structure
from dedup_assets.text.junk import is_junk

__all__ = ["Format", "ReadOptions", "media_type_of", "preload", "read", "read_model", "reader_version", "type_name"]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def read(data: bytes, options: ReadOptions) -> Structure:
    """All that the file says. A file that cannot be read gives a structure flagged `unreadable` with the cause."""
    own_formats = _own_formats(options.reading.formats)
    media_type = UNKNOWN
    try:
        if len(data) > options.limits.file_size:
            limit = options.limits.file_size.human_readable(decimal=True)
            raise UnreadableError("too_large", f"The file is larger than {limit} (limits.file_size).")
        for own in own_formats:
            if own.recognises(data):
                return _finished(own.read(data, options))
        media_type, text = recognise(data, options.encoding)
        if media_type not in READERS:
            named = "" if media_type == UNKNOWN else f" ({media_type})"
            raise UnreadableError("unknown_format", f"There is no reader for this kind of file{named}.")
        reader = READERS[media_type]
        module = _module(reader.module)
        return _finished(module.read_text(text) if reader.takes_text else module.read(data, options))
    except UnreadableError as error:
        return _unreadable(media_type, error.cause, str(error))
    except MemoryError:
        return _unreadable(media_type, "out_of_memory", "Reading the file takes more memory than limits.memory.")
    except Exception as error:  # Parsers raise anything at a broken file, and one file must stop no other.
        return _unreadable(media_type, "damaged", _cannot_be_read(error))


def _cannot_be_read(error: Exception) -> str:
    return f"The file cannot be read ({type(error).__name__}: {error})."


def read_model(data: bytes, options: ReadOptions) -> Model:
    """What the same-text proof compares. It costs more than `read`, and needs no OCR. Raises UnreadableError."""
    options = options.without_ocr()
    if not any(own.recognises(data) for own in _own_formats(options.reading.formats)):
        found, text = recognise(data, options.encoding)
        if found in READERS and (module := _module(READERS[found].module)) and hasattr(module, "model"):
            try:
                made: Model = module.model(text) if READERS[found].takes_text else module.model(data, options)
            except (UnreadableError, MemoryError):
                raise
            except Exception as error:
                raise UnreadableError("damaged", _cannot_be_read(error)) from error
            return made
    structure = read(data, options)
    if structure.partial:
        raise UnreadableError("damaged", structure.problem)
    return model_of_blocks(structure)


def media_type_of(data: bytes, options: ReadOptions) -> str:
    """Of a built-in format, unless one's own takes the file. Raises UnreadableError."""
    own = any(each.recognises(data) for each in _own_formats(options.reading.formats))
    return UNKNOWN if own else recognise(data, options.encoding).media_type


def reader_version(media_type: str, options: ReadOptions) -> str:
    """Changes whenever `read` may give another result for a file that it has read as this media type."""
    parts = [RECOGNITION_VERSION]
    if reader := READERS.get(media_type):
        parts.append(f"{reader.module}:{reader.version}")
        if reader.uses_ocr and options.reading.ocr:
            parts.append("ocr")
    # A format of one's own is asked first, so it may take over files of any type.
    names = options.reading.formats
    parts += [f"{name}:{own.version}" for name, own in zip(names, _own_formats(names), strict=True)]
    return " ".join(parts)


def type_name(media_type: str) -> str:
    """The short document type, such as `pdf` or `mail`."""
    if media_type in READERS:
        return READERS[media_type].name
    return "unknown" if media_type == UNKNOWN else media_type.rpartition("/")[2].removeprefix("x-")


def preload() -> None:
    """Imports the common readers, so that forked workers need not."""
    for name in ("pdf.reader", "html.reader", "text.plain"):
        _module(name)


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


@cache
def _own_formats(names: tuple[str, ...]) -> list[Format]:
    return [load_plugin(name)() for name in names]


def _unreadable(media_type: str, cause: str, problem: str) -> Structure:
    return Structure(media_type=media_type, flags=["unreadable", cause], problem=_storable(problem), partial=True)


def _finished(structure: Structure) -> Structure:
    """Applies what holds for every format."""
    text = "\n".join([block.text for block in structure.blocks])
    if not _is_storable(text):
        structure.partial = structure.partial or not _is_storable(text.replace("\0", ""))
        for block in structure.blocks:
            block.text = _storable(block.text)
            block.headings = tuple(map(_storable, block.headings))
    if is_junk(text):
        structure.blocks, structure.partial = [], True
        structure.flags = list(dict.fromkeys([*structure.flags, "unreadable", "junk_text"]))
        structure.problem = structure.problem or "The file's text is control codes, or glyphs that have no names."
    structure.title = _storable(structure.title)
    structure.problem = _storable(structure.problem)
    structure.unseen = [_storable(each) for each in structure.unseen]
    structure.links = [_storable(each) for each in structure.links]
    for member in structure.members:
        member.name = _storable(member.name)
    if (not text or text.isspace()) and not structure.container and "unreadable" not in structure.flags:
        structure.flags = list(dict.fromkeys([*structure.flags, "unreadable", "no_text"]))
        structure.problem = structure.problem or "The file holds no text."
    return structure


def _is_storable(text: str) -> bool:
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False


def _storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 has no lone surrogates."""
    return _UNSTORABLE.sub(lambda found: "\u2400" if found[0] == "\0" else "\ufffd", text)
