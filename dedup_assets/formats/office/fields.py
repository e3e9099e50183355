"""Fields, links and references to notes. Instructions are Word's, as DOCX, DOC and RTF files spell them."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import Generic, TypeVar

from dedup_assets.formats.inline import link_target
from dedup_assets.formats.writer import TextRun

NoteKey = TypeVar("NoteKey")

_SHOWING_THEIR_RESULT = ("TOC", "REF", "PAGEREF", "NOTEREF", "SEQ", "STYLEREF")
_COUNTING_PAGES = {"PAGE": "page", "NUMPAGES": "pages"}
_PAGE_NUMBER = re.compile(r"[\s-]*+(?:\d{0,5}|[ivxlcIVXLC]{1,8})[\s-]*+")
_LINK = re.compile(
    r'\s*+HYPERLINK\s++(?:"(?P<quoted>[^"]*+)"|(?P<bare>[^"\\\s]++))?\s*+'
    r'(?:\\l\s*+"(?P<anchor>[^"]*+)"\s*+)?(?:(?:\\[hn]|\\t\s*+"\w*+")\s*+)*+'
)
_BARE_HOST = re.compile(r"^(https?://[^/?#]+)/(?=$|[?#])")


def field_runs(instruction: str, result: list[TextRun]) -> list[TextRun] | None:
    """What stands for a field, given the text that it last showed. None if the field is unknown."""
    name = next(iter(instruction.split()), "").upper()
    if name in _COUNTING_PAGES and _PAGE_NUMBER.fullmatch("".join(run.text for run in result)):
        return [page_number(_COUNTING_PAGES[name]), *(run for run in result if not run.text)]
    if link := _LINK.fullmatch(instruction):
        return with_link(result, "#".join(filter(None, link.groups())) if link["quoted"] or link["bare"] else "")
    return result if name in _SHOWING_THEIR_RESULT else None


def with_link(runs: list[TextRun], address: str) -> list[TextRun]:
    """Marks runs as a link, without the slash that LibreOffice adds after a bare host."""
    label = "".join(run.text for run in runs)
    target = link_target(label, address) and link_target(label, _BARE_HOST.sub(r"\1", address))
    return [run._replace(marks={**run.marks, "link": target}) for run in runs] if target else runs


def page_number(kind: str) -> TextRun:
    """`kind` is `page` or `pages`. The number in the file is that of whichever page was laid out last."""
    return TextRun("", {"field": kind})


class Footnotes(Generic[NoteKey]):
    """Numbers footnotes and endnotes in the order in which the text refers to them, since saving changes their ids."""

    def __init__(self) -> None:
        self._labels: dict[NoteKey, str] = {}
        self._pending = ""

    def __iter__(self) -> Iterator[NoteKey]:
        """Yields the notes that were referred to. The next call of `with_label` adds that note's label."""
        for note, label in list(self._labels.items()):
            self._pending = label
            yield note
        self._pending = ""

    def reference(self, note: NoteKey) -> TextRun:
        return TextRun(self._labels.setdefault(note, f"[{len(self._labels) + 1}]"))

    def with_label(self, runs: list[TextRun]) -> list[TextRun]:
        """Puts one space after the label, where programs put a space, a tab or nothing."""
        label, self._pending = self._pending, ""
        if not label:
            return runs
        runs = list(dropwhile(lambda run: run.text.isspace(), runs))
        return [TextRun(f"{label} "), *(run._replace(text=run.text.lstrip()) for run in runs[:1]), *runs[1:]]
