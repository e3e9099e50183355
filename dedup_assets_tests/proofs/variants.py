"""For each format, a maker of files and the values of its arguments: those that count, and those that are inert."""

import io
import json
import unicodedata
from collections.abc import Callable
from email.message import EmailMessage
from functools import cache
from itertools import combinations
from textwrap import fill
from types import SimpleNamespace
from typing import NamedTuple

import pymupdf
from PIL import Image, ImageDraw, PngImagePlugin

from dedup_assets_tests.formats.sameness import as_bytes
from dedup_assets_tests.makers import html, prose
from dedup_assets_tests.proofs.pdf_files import box, field, line, link, tick, words

PROSE = prose("variants", 40)
FRENCH = "Le dossier a été envoyé à la société, et nous vous prions de le régler dès réception."
AMOUNTS = ["1.50", "1,50", "150", "-1.50", "1.5", "1 50"]
LINE_ENDS = ["\n", "\r\n"]


class Format(NamedTuple):
    make: Callable
    counts: dict[str, list]
    inert: dict[str, list]

    def chosen(self, random):
        return {name: random.choice(values) for name, values in (self.counts | self.inert).items()}

    def file(self, chosen):
        return as_bytes(self.make(SimpleNamespace(**chosen)))

    def near_pairs(self, name, random):
        """Each two values of one argument with their files, which agree in all else."""
        chosen = self.chosen(random)
        files = [(value, self.file(chosen | {name: value})) for value in (self.counts | self.inert)[name]]
        assert len({file for _, file in files}) == len(files)
        return [((one, other), (first, second)) for (one, first), (other, second) in combinations(files, 2)]


def text(of):
    parts = [fill(PROSE, of.width), FRENCH, f"Do {of.word} for {of.amount} today.", of.lines, of.code]
    content = "\n\n".join([*parts, f"Item      Debit     Credit\nRent{' ' * of.column}90\n"])
    return unicodedata.normalize(of.form, content).replace("\n", of.trailing + of.line_end).encode(of.encoding)


TEXT = Format(
    text,
    counts={
        "word": ["resign", "re-sign", "Resign", "re sign", "résign", "*resign*"],
        "amount": [*AMOUNTS, "1⁵0"],
        "lines": ["Ann Lee\nRoy", "Ann\nLee Roy", "Ann Lee Roy", "Roy\nAnn Lee"],
        "code": ["if a:\n  b()\nc()", "if a:\n  b()\n  c()", "if a:\n    b()\nc()", "if a:\n  b()\n# c()"],
        "column": [6, 16],
    },
    inert={
        "width": [50, 72, 999],
        "line_end": [*LINE_ENDS, "\r"],
        "trailing": ["", "  "],
        "encoding": ["utf-8", "utf-8-sig", "utf-16"],
        "form": ["NFC", "NFD"],
    },
)


def markdown(of):
    parts = [f"{of.level} Plan", fill(PROSE, of.width), f"We say {of.mark}yes{of.mark} to [this](/{of.link}) now."]
    parts += [f"- Oak\n{of.item} Ash", f"| In | Out |\n|---|---|\n| {of.row} |", f"```\n{of.code}\n```"]
    return "\n\n".join(parts).replace("\n", of.line_end).encode(of.encoding)


MARKDOWN = Format(
    markdown,
    counts={
        "level": ["#", "##"],
        "mark": ["", "*", "**", "***", "~~", "`"],
        "link": ["a", "b", "a?id=1", "a#b"],
        "item": ["-", "  -", "- [x]", "- [ ]", "1."],
        "row": ["9 | ", " | 9", "9 | 9", "9 | | 9"],
        "code": ["a\nb", "a b", "a\n  b"],
    },
    inert={"width": [50, 72, 999], "line_end": LINE_ENDS, "encoding": ["utf-8", "utf-16"]},
)


def table(of):
    rows = [("Name", "In", "Out"), *[("Ada", "5", "6"), (of.name, "7", "8")][:: of.order], ("Sum", *of.cells)]
    quoted = ([f'"{cell}"' if of.quoted or not cell.isalnum() else cell for cell in row] for row in rows)
    return "".join(of.delimiter.join(row) + of.line_end for row in quoted).encode(of.encoding)


CSV = Format(
    table,
    counts={
        "name": ["Bo Li", "BoLi", "Bo\nLi", "Bo-Li", "bo li", "Bo,Li"],
        "order": [1, -1],
        "cells": [("9", ""), ("", "9"), ("09", ""), ("9.0", ""), ("1 2", "3"), ("1", "2 3")],
    },
    inert={
        "delimiter": [",", ";", "\t"],
        "quoted": [False, True],
        "line_end": LINE_ENDS,
        "encoding": ["utf-8", "utf-16"],
    },
)


def web_page(of):
    head = f"<title>{of.title}</title>{of.producer}{of.default_style}{of.sheet}"
    menu = f"<nav><a href=/{of.tooltip}>Home</a></nav>"
    body = f"<p>Say <{of.tag}>yes</{of.tag}> to <a href='/{of.link}{of.tracking}'>this</a>.</p>"
    body += f"<p{of.attribute}>Pay {of.amount}</p><table><tr>{of.cells}</table>{of.element}"
    return html(PROSE, menu, body + of.comment + of.token + of.analytics, head)


HTML = Format(
    web_page,
    counts={
        "title": ["May", "June"],
        "sheet": ["", "<style>.a{display:none}</style>", "<link rel=stylesheet href=a.css>"],
        "tag": ["span", "b", "i", "u", "s", "mark", "code", "sup", "small", "novel"],
        "link": ["a", "b", "a/1"],
        "attribute": ["", " class=a", " id=b", " hidden", " title=Late", " style='color:red'", " dir=rtl", " novel"],
        "amount": AMOUNTS,
        "cells": ["<td>9<td>", "<td><td>9", "<td colspan=2>9", "<td>9"],
        "element": ["", "<hr>", "<img src=1>", "<img src=2>", "<script>a(1)</script>", "<input type=hidden value=1>"],
    },
    inert={
        "comment": ["", "<!-- 12 ms -->"],
        "token": ["", "<input type=hidden name=csrf value=a1>", "<input type=hidden name=csrf value=b2>"],
        "producer": ["", "<meta name=generator content=Hugo>", "<meta charset=utf-8>"],
        "analytics": ["", "<script>gtag('config', 'G-1')</script>", "<img src=/c width=1 height=1>"],
        "tracking": ["", "?utm_source=mail"],
        "tooltip": ["", " title=Start"],
        "default_style": ["", "<style>body{font-size:14px} p{margin:0}</style>"],
    },
)
PLAIN_HTML = HTML._replace(
    counts={
        "title": ["May", "June"],
        "sheet": [""],
        "tag": ["span", "b", "i", "u", "s", "mark", "code", "sup"],
        "link": ["a", "b", "a/1"],
        "attribute": ["", " class=a", " id=b"],
        "amount": AMOUNTS,
        "cells": HTML.counts["cells"],
        "element": ["", "<img src=1>", "<img src=2>", "<img src=1 alt=Paid>"],
    }
)
"""All of its markup is modelled, so no remainder helps to part a pair."""


def xml(of):
    attributes = " ".join([f"unit={of.quote}{of.unit}{of.quote}", "id='1'"][:: of.attribute_order])
    parts = [f"<@:bill xmlns:@='urn:{of.space}'>", f"<@:{of.name} {attributes}>{of.value}</@:{of.name}>", *of.rest]
    return f"<?xml version='1.0'?>{of.prologue}" + of.layout.join([*parts, "</@:bill>"]).replace("@", of.prefix)


XML = Format(
    xml,
    counts={
        "prologue": ["", "<!-- void -->", "<?void?>", "<!DOCTYPE bill>"],
        "space": ["a", "b"],
        "name": ["debit", "credit", "Debit"],
        "unit": ["kg", "lb", "kg ", ""],
        "value": [*AMOUNTS, " 150", "1  50", ""],
        "rest": [(), ("<a/>", "<b/>"), ("<b/>", "<a/>"), ("<a>", "<b/>", "</a>")],
    },
    inert={"prefix": ["p", "q"], "quote": ["'", '"'], "attribute_order": [1, -1], "layout": ["", "\n  ", "\r\n\t"]},
)


def json_file(of):
    record = dict([("name", "Zoë"), (of.key, of.value)][:: of.order]) | {"rows": of.rows}
    return json.dumps(record, indent=of.indent, ensure_ascii=of.escaped)


JSON = Format(
    json_file,
    counts={
        "key": ["net", "Net", "net "],
        "value": [1, 1.0, -1, "1", True, None, "", "a b", "a  b", "a\nb", "a\r\nb", "a\xa0b", "a\u200bb", "ab"],
        "order": [1, -1],
        "rows": [[1, 2], [2, 1], [[1], 2], [[1, 2]], [12], [], {}],
    },
    inert={"indent": [None, 2, "\t"], "escaped": [False, True]},
)


def mail(of):
    message = EmailMessage()
    headers = {"From": "ada@example.org", of.recipient: "bo@example.org", "Subject": of.subject, "Date": of.date}
    for name, value in [*of.transport, *headers.items(), ("Message-ID", of.id), *of.header]:
        message[name] = value
    message.set_content(f"{FRENCH}\n\nPay {of.amount}.", cte=of.encoding)
    message.add_alternative(f"<p>Pay <a href=/{of.link}>here</a>.", subtype="html")
    message.set_boundary(f"inner-{of.boundary}")
    for name, content in of.files:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    message.set_boundary(of.boundary)
    return message.as_bytes(policy=message.policy.clone(linesep=of.line_end))


MAIL = Format(
    mail,
    counts={
        "recipient": ["To", "Cc", "Bcc"],
        "subject": ["Bill", "Re: Bill"],
        "date": ["Mon, 02 Mar 2026 10:00:00 +0000", "Mon, 02 Mar 2026 10:00:01 +0000"],
        "id": ["<1@example.org>", "<2@example.org>"],
        "header": [[], *([(name, "<3@example.org>")] for name in ("Reply-To", "In-Reply-To", "Sender", "X-Novel"))],
        "amount": AMOUNTS,
        "link": ["a", "b"],
        "files": [[], [("a", b"1")], [("a", b"2")], [("b", b"1")], [("a", b"1")] * 2],
    },
    inert={
        "transport": [[], *([(name, "by mx")] for name in ("Received", "DKIM-Signature", "X-Spam-Status", "X-Mailer"))],
        "encoding": ["8bit", "base64", "quoted-printable"],
        "boundary": ["one", "two"],
        "line_end": LINE_ENDS,
    },
)

STEPS = {
    "nothing": lambda page: None,
    "left tick": tick(100),
    "right tick": tick(200),
    "rule": line(56, 400, 300, 400),
    "stroke through the amount": line(56, 196.5, 110, 196.5),
    "red box": box(100, 500, 140, 520, fill=(0.8, 0.2, 0.2)),
    "green box": box(100, 500, 140, 520, fill=(0.2, 0.55, 0.2)),
    "link": link("https://example.org/1"),
    "other link": link("https://example.org/2"),
    "moved link": link("https://example.org/1", 156),
    "yes": lambda page: page.add_text_annot((9, 9), "yes"),
    "no": lambda page: page.add_text_annot((9, 9), "no"),
    "highlight": lambda page: page.add_highlight_annot((56, 62, 120, 75)),
    "ticked": field(pymupdf.PDF_WIDGET_TYPE_CHECKBOX, True),
    "unticked": field(pymupdf.PDF_WIDGET_TYPE_CHECKBOX, False),
    "north": field(pymupdf.PDF_WIDGET_TYPE_TEXT, "North"),
    "south": field(pymupdf.PDF_WIDGET_TYPE_TEXT, "South"),
    "one file": lambda page: page.parent.embfile_add("a", b"1"),
    "other file": lambda page: page.parent.embfile_add("a", b"2"),
    "renamed file": lambda page: page.parent.embfile_add("b", b"1"),
}


def pdf_file(of):
    document = pymupdf.open()
    page = document.new_page(width=420, height=540)
    words(fill(PROSE, 60), 56, 72)(page)
    words(f"Pay {of.amount}", 56, 200, fontname=of.font, fontsize=of.size, color=of.colour)(page)
    for step in (of.drawing, of.link, of.annotation, of.field, of.attachment):
        STEPS[step](page)
    document.set_metadata({"producer": of.producer, "author": of.author})
    document.set_toc([[1, each, 1] for each in of.bookmarks])
    document.xref_set_key(document.pdf_catalog(), "ViewerPreferences", of.viewer)
    document.set_markinfo({"Marked": of.tagged})
    return document.tobytes(no_new_id=True, **of.saving)


PDF = Format(
    pdf_file,
    counts={
        "amount": ["1.50", "1,50", "1.60", "-1.50"],
        "font": ["helv", "hebo", "heit"],
        "size": [11, 14],
        "colour": [(0, 0, 0), (0.8, 0, 0), (0.5, 0.5, 0.5)],
        "drawing": ["nothing", "left tick", "right tick", "rule", "stroke through the amount", "red box", "green box"],
        "link": ["nothing", "link", "other link", "moved link"],
        "annotation": ["nothing", "yes", "no", "highlight"],
        "field": ["nothing", "ticked", "unticked", "north", "south"],
        "attachment": ["nothing", "one file", "other file", "renamed file"],
    },
    inert={
        "producer": ["One", "Another"],
        "author": ["Ada", "Bo"],
        "bookmarks": [[], ["Start"]],
        "viewer": ["<<>>", "<</FitWindow true>>"],
        "tagged": [False, True],
        "saving": [{}, {"garbage": 4, "deflate": True, "use_objstms": True}, {"clean": True}],
    },
)
PLAIN_PDF = PDF._replace(
    counts=PDF.counts | {name: ["nothing"] for name in ("drawing", "annotation", "field", "attachment")}
)
"""All that it shows is modelled."""


@cache
def _sketch(amount, colour, height):
    drawn = Image.new("RGBA", (96, height), "white")
    pen = ImageDraw.Draw(drawn)
    pen.text((8, 8), f"Pay {amount}", "black")
    pen.ellipse((20, 30, 60, 56), colour)
    return drawn


def picture(of):
    drawn = _sketch(of.amount, of.colour, of.height).copy()
    drawn.putpixel((90, 60), of.pixel)
    exif, notes = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112], exif[0x013B] = of.orientation, of.artist
    notes.add_text("Author", of.artist)
    drawn.save(buffer := io.BytesIO(), of.format, exif=exif, pnginfo=notes, lossless=True)
    return buffer.getvalue()


PICTURE = Format(
    picture,
    counts={
        "amount": AMOUNTS,
        "colour": ["#c00000", "#c10000", "#008000"],
        "height": [64, 65],
        "pixel": [(255, 255, 255, 255), (255, 255, 254, 255), (0, 0, 0, 255), (0, 0, 0, 128)],
        "orientation": [1, 2, 3, 6],
    },
    inert={"format": ["PNG", "TIFF", "WEBP"], "artist": ["Ada", "Bo"]},
)

FORMATS = {
    "text": TEXT,
    "markdown": MARKDOWN,
    "csv": CSV,
    "html": HTML,
    "plain html": PLAIN_HTML,
    "xml": XML,
    "json": JSON,
    "mail": MAIL,
    "pdf": PDF,
    "plain pdf": PLAIN_PDF,
    "picture": PICTURE,
}
