"""Word's fields, as DOCX, DOC and RTF files spell their instructions."""

import re

from dedup_assets.formats.inline import link_target
from dedup_assets.formats.writer import Marks, Run

_SHOWING_THEIR_RESULT = ("TOC", "REF", "PAGEREF", "NOTEREF", "SEQ", "STYLEREF")
_COUNTING_PAGES = {"PAGE": "page", "NUMPAGES": "pages"}
_LINK = re.compile(
    r'\s*HYPERLINK\s+(?:"?(?P<address>[^"\\\s][^"]*?)"?\s*)?(?:\\l\s+"(?P<anchor>[^"]*)"\s*)?(?:\\h\s*)?'
)


def field_runs(instruction: str, result: list[Run]) -> list[Run] | None:
    """What stands for a field, given the text that it last showed. None if the field is unknown."""
    name = next(iter(instruction.split()), "").upper()
    if name in _COUNTING_PAGES:
        return [page_number(_COUNTING_PAGES[name])]
    if link := _LINK.fullmatch(instruction[:10_000]):
        return linked(result, "#".join(filter(None, link.groups())) if link["address"] else "")
    return result if name in _SHOWING_THEIR_RESULT else None


def linked(runs: list[Run], address: str) -> list[Run]:
    target = link_target("".join(run.text for run in runs), address)
    marks: Marks = {"link": target} if target else {}
    return [run._replace(marks={**run.marks, **marks}) for run in runs]


def page_number(kind: str) -> Run:
    """`kind` is `page` or `pages`. The number in the file is that of whichever page was laid out last."""
    return Run("", {"field": kind})
