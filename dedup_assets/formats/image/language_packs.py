"""Finds the language packs that Tesseract needs. They come from the system's packages; nothing is downloaded."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from dedup_assets.errors import UsageError

LATIN = "eng"
"""It is needed with every other language, whose lines hold Latin names and codes."""

_FOLDERS = (
    "usr/share/tesseract-ocr/5/tessdata",  # Debian and Ubuntu
    "usr/share/tesseract-ocr/4.00/tessdata",
    "usr/share/tesseract/tessdata",  # Fedora
    "usr/share/tessdata",
    "usr/local/share/tessdata",
    "opt/homebrew/share/tessdata",
)


@cache
def folder_with(languages: tuple[str, ...]) -> Path:
    """The folder that has all these packs. Raises UsageError, with what to install."""
    if not find_spec("tesserocr"):
        raise UsageError("reading.ocr_languages needs a package: pip install 'dedup-assets[ocr-languages]'")
    usual = [Path(sys.prefix, "share/tessdata"), *(Path("/", each) for each in _FOLDERS)]
    folders = [Path(chosen)] if (chosen := os.environ.get("TESSDATA_PREFIX")) else usual
    lacks = {
        folder: [name for name in dict.fromkeys([*languages, LATIN]) if not (folder / f"{name}.traineddata").is_file()]
        for folder in folders
    }
    folder = min(folders, key=lambda each: len(lacks[each]))
    if missing := lacks[folder]:
        packages = " ".join(f"tesseract-ocr-{name.replace('_', '-')}" for name in missing)
        raise UsageError(
            f"reading.ocr_languages needs Tesseract's packs for {', '.join(missing)}: apt install {packages}, "
            "or set TESSDATA_PREFIX to a folder with their .traineddata files. Packs have codes, such as rus"
        )
    return folder
