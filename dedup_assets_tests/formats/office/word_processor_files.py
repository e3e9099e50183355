"""Small ODT, RTF and DOC files, written part by part."""

import io
import itertools
import random
import struct

from PIL import Image

from dedup_assets_tests.formats.office_files import compound_file, zipped
from dedup_assets_tests.formats.sameness import same

_SPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}.items()
    | {(each, each) for each in ("office", "style", "table", "text")}
)
_PAGE = 512


def png(colour):
    buffer = io.BytesIO()
    Image.new("RGB", (40, 20), colour).save(buffer, "PNG")
    return buffer.getvalue()


def odt(body, styles="", master="", **parts):
    """`master` is what the standard master page holds. Each keyword is a further part."""
    defaults = (
        '<style:default-style style:family="paragraph">'
        '<style:paragraph-properties style:tab-stop-distance="0.5in"/></style:default-style>'
    )
    page = f'<style:master-page style:name="Standard">{master}</style:master-page>'
    pages = f"<office:master-styles>{page}</office:master-styles>"
    text = f"<office:body><office:text>{body}</office:text></office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f"<office:document-content {_SPACES}>{text}</office:document-content>",
            "styles.xml": f"<office:x {_SPACES}><office:styles>{defaults}{styles}</office:styles>{pages}</office:x>",
        }
        | parts
    )


def odf_style(name, family, attributes="", content="", group=None):
    tag = f"style:{group or family}-properties"
    return (
        f'<style:style style:name="{name}" style:family="{family}"><{tag} {attributes}>{content}</{tag}></style:style>'
    )


def rtf(body, head=""):
    fonts = r"{\fonttbl{\f0 Times New Roman;}{\f1\fcharset2 Symbol;}{\f2\fcharset204 Arial;}{\f3\fcharset128 Mincho;}}"
    colours = r"{\colortbl;\red255\green0\blue0;\red0\green170\blue0;}"
    return (r"{\rtf1\ansi\ansicpg1252\deff0" + fonts + colours + head + r"\pard\plain " + body + "}").encode("latin-1")


def doc(*runs, paragraph=b"", flags=0, **streams):
    """One paragraph of runs, each a text with the codes of its properties. Each keyword is a further stream."""
    text = "".join(each for each, _ in runs) + "\r"
    start = 2 * _PAGE
    borders = [start + 2 * each for each in itertools.accumulate((len(each) for each, _ in runs), initial=0)]
    borders[-1] += 2
    of_runs = _page(borders, [bytes([len(codes)]) + codes for _, codes in runs], 1)
    of_paragraph = _page([start, borders[-1]], [bytes([0, 1 + len(paragraph) // 2, 0, 0]) + paragraph], 13)
    tables = {
        12: struct.pack("<3I", start, borders[-1], 4),
        13: struct.pack("<3I", start, borders[-1], 5),
        33: struct.pack("<BIIIHIH", 2, 16, 0, len(text), 0, start, 0),
    }
    places, at = [0] * 186, 0
    for number, table in tables.items():
        places[2 * number : 2 * number + 2], at = (at, len(table)), at + len(table)
    head = struct.pack("<HH2xH2xHH10xII", 0xA5EC, 0xC1, 0x409, 0x1200 | flags, 0xBF, start, borders[-1])
    head += struct.pack("<H28xHI8xI72xH186IH", 14, 22, 6 * _PAGE, len(text), 93, *places, 0)
    document = head.ljust(start, b"\0") + text.encode("utf-16-le").ljust(start, b"\0") + of_runs + of_paragraph
    return compound_file({"WordDocument": document, "1Table": b"".join(tables.values()), **streams})


def _page(borders, entries, step):
    """Offsets in the text at its start, and the properties of each stretch at its end."""
    page, at = bytearray(struct.pack(f"<{len(borders)}I", *borders).ljust(_PAGE, b"\0")), _PAGE - 2
    for number, entry in enumerate(entries):
        at -= len(entry) + len(entry) % 2
        page[at : at + len(entry)] = entry
        page[4 * len(borders) + step * number] = at // 2
    page[-1] = len(entries)
    return bytes(page)


def assert_any_one_change_parts(seed, choices, build):
    """Draws a file from the choices for each of its places, and tries every other choice at each place in turn."""
    chance = random.Random(seed)
    drawn = {place: chance.choice(options) for place, options in choices.items()}
    original = build(**drawn)
    assert same(original, build(**drawn))
    for place, options in choices.items():
        for option in options:
            assert option == drawn[place] or not same(original, build(**drawn | {place: option})), (drawn, option)
