"""Bytes to blocks: `read` recognises a file by its content and hands it to that format's reader."""

import re
from functools import cache
from importlib import import_module
from typing import NamedTuple

from msgspec.structs import replace

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import UNREAD, Format, ReadOptions, flag_partial
from dedup_assets.formats.image import language_packs
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import model_from_blocks
from dedup_assets.formats.parts import PartsWantedError
from dedup_assets.formats.registry import READERS, RECOGNITION_VERSION, UNKNOWN, detect
from dedup_assets.plugins import load_plugin
from dedup_assets.records import Structure
from dedup_assets.store.packed_blocks import collect_blocks
from dedup_assets.text.junk import is_junk
from dedup_assets.text.long_texts import join_lazily

__all__ = ["Format", "ReadOptions", "media_type_of", "preload", "read", "read_model", "reader_version", "type_name"]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class _Chosen(NamedTuple):
    reader: Format | None
    media_type: str
    """Unknown where a user's format takes the file, since only its `read` names the type."""
    options: ReadOptions
    """With the encoding, if one was detected."""


def read(data: bytes, options: ReadOptions) -> Structure:
    """Reads a file into blocks. One that cannot be read gives a structure flagged `unreadable`, with the cause."""
    check_settings(options)
    media_type = UNKNOWN
    try:
        if len(data) > options.limits.file_size:
            limit = options.limits.file_size.human_readable(decimal=True)
            raise UnreadableError("too_large", f"The file is larger than {limit} (limits.file_size).")
        reader, media_type, options = _choose(data, options)
        if reader is None:
            named = "" if media_type == UNKNOWN else f" ({media_type})"
            raise UnreadableError("unknown_format", f"There is no reader for this kind of file{named}.")
        return _clean(reader.read(data, options))
    except PartsWantedError:
        raise
    except Exception as error:  # Parsers raise anything at a broken file, and one file must stop no other.
        failure = _as_unreadable(error)
        flags, problem = ["unreadable", failure.cause], _storable(str(failure))
        return Structure(media_type=media_type, flags=flags, problem=problem, partial=True)


def check_settings(options: ReadOptions) -> None:
    """Raises UsageError for a format or a language that cannot be loaded: a fault of the settings, not of a file."""
    _user_formats(options.reading.formats)
    if options.reading.ocr and options.reading.ocr_languages:
        language_packs.folder_with(options.reading.ocr_languages)


def read_model(data: bytes, options: ReadOptions) -> Model:
    """Reads a file into the model that the same-text proof compares, without OCR. Raises UnreadableError."""
    reader, _, options = _choose(data, options.without_ocr())
    try:
        if reader and hasattr(reader, "read_model") and (model := reader.read_model(data, options)):
            return model
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        raise _as_unreadable(error) from error
    structure = read(data, options)
    if structure.partial:
        raise UnreadableError("damaged", structure.problem)
    return model_from_blocks(structure)


def media_type_of(data: bytes, options: ReadOptions) -> str:
    """A file's media type; unknown if a user's format takes it. Raises UnreadableError."""
    return _choose(data, options).media_type


def reader_version(media_type: str, options: ReadOptions) -> str:
    """The versions of all formats that read, or could take over, files that are stored under this media type.

    A file is stale when this changes. Any format could take a file of unknown type, and a user's format that does not
    state its `media_types` could take any file.
    """
    builtin = READERS.get(media_type)
    unknown = media_type == UNKNOWN
    takers = [each for each in READERS.values() if each is builtin or unknown or media_type in each.takes_from]
    parts = [RECOGNITION_VERSION, *[f"{each.name}:{each.version}" for each in dict.fromkeys(takers)]]
    if builtin and builtin.uses_ocr and options.reading.ocr:
        parts.append("+".join(["ocr", *sorted(options.reading.ocr_languages)]))
    users = _user_formats(options.reading.formats)
    has_reader = builtin or any(media_type in getattr(each, "media_types", ()) for each in users.values())
    for name, each in users.items():
        types = [*getattr(each, "media_types", [media_type]), *getattr(each, "takes_from", ())]
        if media_type in types or not has_reader:
            parts.append(f"{name}:{each.version}")
    return " ".join(parts)


def type_name(media_type: str) -> str:
    """The short document type, such as `pdf` or `mail`."""
    if media_type in READERS:
        return READERS[media_type].name
    return "unknown" if media_type == UNKNOWN else media_type.rpartition("/")[2].removeprefix("x-")


def preload() -> None:
    """Imports the PDF reader, which is slow to import, once for all the workers that are forked afterwards."""
    import_module(f"{__name__}.pdf.reader")


def _choose(data: bytes, options: ReadOptions) -> _Chosen:
    """Asks the users' formats in turn. One look at the file answers for all the built-in ones."""
    for each in _user_formats(options.reading.formats).values():
        if each.recognises(data):
            return _Chosen(each, UNKNOWN, replace(options, sharing=None))
    media_type, encoding = detect(data, options.encoding)
    return _Chosen(READERS.get(media_type), media_type, replace(options, encoding=encoding))


@cache
def _user_formats(names: tuple[str, ...]) -> dict[str, Format]:
    return {name: load_plugin(name)() for name in names}


def _as_unreadable(error: Exception) -> UnreadableError:
    if isinstance(error, UnreadableError):
        return error
    if isinstance(error, MemoryError):
        return UnreadableError("out_of_memory", "Reading the file takes more memory than limits.memory.")
    return UnreadableError("damaged", f"The file cannot be read ({type(error).__name__}: {error}).")


def _clean(structure: Structure) -> Structure:
    """Makes any reader's strings storable, and flags junk or missing text."""
    text = join_lazily("\n", (block.text for block in structure.blocks))
    if not _is_storable(text):
        structure.partial = structure.partial or not _is_storable(text.replace("\0", ""))
        structure.blocks = collect_blocks(
            replace(block, text=_storable(block.text), headings=tuple(map(_storable, block.headings)))
            for block in structure.blocks
        )
    if page := _first_illegible_page(structure):
        problem = f"OCR cannot read some of page {page}. If it is in another script, see reading.ocr_languages."
        flag_partial(structure, ["unreadable", "illegible"], problem)
    elif is_junk(text):
        structure.blocks = []
        problem = "The file's text is control codes, or glyphs that have no names."
        flag_partial(structure, ["unreadable", "junk_text"], problem)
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


def _first_illegible_page(structure: Structure) -> int | None:
    blocks = structure.blocks if structure.ocr_pages else ()
    return next((block.page for block in blocks if block.confidences and UNREAD in block.text), None)


def _is_storable(text: str) -> bool:
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False


def _storable(text: str) -> str:
    """Replaces NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 lacks."""
    return _UNSTORABLE.sub(lambda found: "\u2400" if found[0] == "\0" else "\ufffd", text)
