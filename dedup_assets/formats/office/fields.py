"""Fields and links. Instructions are Word's, as DOCX, DOC and RTF files spell them."""

import re

from dedup_assets.formats.inline import link_target
from dedup_assets.formats.writer import Marks, Run

_SHOWING_THEIR_RESULT = ("TOC", "REF", "PAGEREF", "NOTEREF", "SEQ", "STYLEREF")
_COUNTING_PAGES = {"PAGE": "page", "NUMPAGES": "pages"}
_PAGE_NUMBER = re.compile(r"[\s-]*+(?:\d{0,5}|[ivxlcIVXLC]{1,8})[\s-]*+")
_LINK = re.compile(
    r'\s*+HYPERLINK\s++(?:"(?P<quoted>[^"]*+)"|(?P<bare>[^"\\\s]++))?\s*+'
    r'(?:\\l\s*+"(?P<anchor>[^"]*+)"\s*+)?(?:(?:\\[hn]|\\t\s*+"\w*+")\s*+)*+'
)
_BARE_HOST = re.compile(r"^(https?://[^/?#]+)/(?=$|[?#])")


def field_runs(instruction: str, result: list[Run]) -> list[Run] | None:
    """What stands for a field, given the text that it last showed. None if the field is unknown."""
    name = next(iter(instruction.split()), "").upper()
    if name in _COUNTING_PAGES and _PAGE_NUMBER.fullmatch("".join(run.text for run in result)):
        return [page_number(_COUNTING_PAGES[name]), *(run for run in result if not run.text)]
    if link := _LINK.fullmatch(instruction):
        return linked(result, "#".join(filter(None, link.groups())) if link["quoted"] or link["bare"] else "")
    return result if name in _SHOWING_THEIR_RESULT else None


def linked(runs: list[Run], address: str) -> list[Run]:
    """The slash after a bare host says nothing, and LibreOffice adds it."""
    label = "".join(run.text for run in runs)
    target = link_target(label, address) and link_target(label, _BARE_HOST.sub(r"\1", address))
    marks: Marks = {"link": target} if target else {}
    return [run._replace(marks={**run.marks, **marks}) for run in runs]


def page_number(kind: str) -> Run:
    """`kind` is `page` or `pages`. The number in the file is that of whichever page was laid out last."""
    return Run("", {"field": kind})
