"""RTF's tables of lists and of styles, as Word's parts."""

import re

from lxml import etree

from dedup_assets.formats.numbering import LEVELS
from dedup_assets.formats.office.ooxml import Element
from dedup_assets.formats.office.rtf.formatting import Formatting, Tables
from dedup_assets.formats.office.rtf.stories import add, properties_element
from dedup_assets.formats.office.rtf.syntax import Group, Word, printable
from dedup_assets.formats.office.rtf.words import NUMERALS

_OF_A_LEVEL = re.compile(r"listlevel|level(?!picture)\w+|lvltentative|jclisttab")


def styles_of(tables: Tables) -> Element:
    """Only their names, which tell headings: RTF repeats a style's formatting wherever it is used."""
    root = etree.Element("styles")
    for number, style in tables.styles.items():
        name = re.sub(r"[^\w ]", "", re.split("[,;]", style.text(tables.encoding))[0]).strip()
        add(add(root, "style", styleId=number), "name", val=name)
    return root


def numbering_of(document: Group, tables: Tables) -> Element:
    root = etree.Element("numbering")
    for definition in (each for table in document.groups("listtable") for each in table.groups("list")):
        abstract = add(root, "abstractNum", abstractNumId=definition.words().get("listid"))
        for at, level in zip(range(LEVELS), definition.groups("listlevel"), strict=False):
            _add_level(abstract, at, level, tables)
    for use in (each for table in document.groups("listoverridetable") for each in table.groups("listoverride")):
        instance = add(root, "num", numId=use.words().get("ls"))
        add(instance, "abstractNumId", val=use.words().get("listid"))
        for at, change in zip(range(LEVELS), use.groups("lfolevel"), strict=False):
            override, stated = add(instance, "lvlOverride", ilvl=at), change.words()
            for level in change.groups("listlevel"):
                _add_level(override, at, level, tables)
                stated = level.words() | stated
            if "listoverridestartat" in stated:
                add(override, "startOverride", val=stated.get("levelstartat", 1))
    return root


def _add_level(parent: Element, at: int, level: Group, tables: Tables) -> None:
    element, stated, formatting = add(parent, "lvl", ilvl=at), level.words(), Formatting(tables)
    formatting.stated["run"] = {}
    for item in level.items:
        if isinstance(item, Word) and not _OF_A_LEVEL.fullmatch(item.name):
            formatting.apply(item)
    add(element, "start", val=stated.get("levelstartat", 1))
    add(element, "numFmt", val=NUMERALS.get(stated.get("levelnfcn", stated.get("levelnfc")) or 0, "other"))
    add(element, "isLgl", val=stated.get("levellegal") or 0)
    if stated.get("levelnorestart"):
        add(element, "lvlRestart", val=0)
    items = (item for group in level.groups("leveltext") for item in group.items if isinstance(item, str | bytearray))
    text = "".join(each if isinstance(each, str) else formatting.decoded(each) for each in items)
    # It begins with its length, and has the number of a level where that level's count is to stand.
    pattern = re.sub("[\0-\x08]", lambda found: f"%{ord(found[0]) + 1}", text[1 : 1 + ord(text[:1] or "\0")])
    add(element, "lvlText", val=printable(pattern))
    element.extend(
        properties_element(name, formatting.stated[of]) for name, of in (("pPr", "paragraph"), ("rPr", "run"))
    )
