"""Markdown, read so that it agrees with its rendering.

Any plain text may look like Markdown, and a full parser would turn `2*3*4` into `234`, renumber lists and drop
surplus cells. So only marks that can mean nothing else are taken away here; all else stays as it was typed.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from textwrap import dedent

from dedup_assets.formats.base import LIST_INDENT, SPACE_WIDTH, ReadOptions, with_unix_line_ends
from dedup_assets.formats.decoding import decode_file
from dedup_assets.formats.inline import link_target
from dedup_assets.formats.model import ANY, MarkSpan, Model
from dedup_assets.formats.model_builder import ModelWriter
from dedup_assets.formats.text import plain, whitespace
from dedup_assets.formats.text.code import mark_typed_code
from dedup_assets.formats.writer import BULLET, NO_MARKS, Marks, TableCell, TextRun, TextWriter, Writer
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.long_texts import single_spaced, split_lazily, substitute

STYLES = plain.STYLES | {"bold", "italic", "heading", "code"}

_HEADING = re.compile(r"(#{1,6}) ++([^\n=;{}]++)(?:\n\n|\n?\Z|\n(?=[-*] |[A-Z][a-z]+ [a-z]))")
_UNDERLINED = re.compile(r"([^\n]+)\n(={3,}|-{3,}) *")
_WORDS = re.compile(r"(\]\(#[^\s)]*|(?:```|~~~) ?\S+)|[^\W_]+")
"""But for the target of a link within the file, and the language of a piece of code."""
_FENCED = re.compile(r"^```[\w+-]* *\n((?:(?!```).*\n)*+)``` *$", re.MULTILINE)
_ANY_FENCED = re.compile(r"^( *+)(`{3,5}+|~~~)[^\n`~]*+\n((?:(?! *+\2).*\n)*+) *+\2 *$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n[\w-]+ ?[:=].*\n(?:(?!\1).*\n)*+\1 *\n")
_RULE = re.compile(r"-{3,} *|\*{3,} *")
_TABLE_RULE = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)++\|? *+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# Before a figure or a currency sign, a dash may be a minus.
_BULLET = re.compile(r"^([ \t]*+)[-*] +(?=[^\W\d]|[\[*`\"])(?![A-Z]{3} ?\d)", re.MULTILINE)
_QUOTATION = re.compile(r"> [\"“]?[A-Z][a-z]*+,? [a-z].*+(?:\n>.*+)*+")
"""Before anything but a sentence, the sign may mean "more than"."""
_IN_HEADING: Marks = {"bold": ANY, "italic": ANY}
_STRESS: dict[str | None, Marks] = {"": {"italic": "on"}, "*": {"bold": "on"}, "**": {"bold": "on", "italic": "on"}}
_INLINE = re.compile(
    r"`(?<![\w`]`)(?P<code>[^`\n]{1,500})`(?![\w`])"
    r"|\[(?<![\w!\]]\[)(?P<label>[^\[\]]{1,500})\]\((?P<target>[^\s()]{1,2000})\)"
    r"|~(?<!\S~)~(?P<struck>[^~]{1,500})~~"
    r"|_(?<![^\s(]_)(?P<slanted>[^\W_][^_]{0,500}?)(?<=[\w.:!?])_(?![\w(])"
    r"|\*(?<![^\s(]\*)(?P<more>\*{0,2})(?P<stressed>\w[^*]{0,500}?)(?<=[\w.:!?])\*(?P=more)(?![\w*])"
)
_SIGNS = {
    "`": re.compile(r"^```", re.MULTILINE),
    "|": re.compile(r"-- ?:? ?\| ?:?--"),
    "]": re.compile(r"\]\((?:https?:|[./])"),
    "*": re.compile(r"\*\*(?<![^\s]\*\*)\w[^*]{0,200}\*\*"),
}


def recognises(text: str) -> bool:
    """Whether the text has a mark that plain text does not: a heading among prose, a fence, table, link or bold.

    Bullets and underlined headings do not tell, nor does a `#` alone, with which scripts begin a comment.
    """
    if "#" in text:
        prose = (each.text[0] != "#" and whitespace.is_prose(each.text) for each in plain.blocks_of(text))
        if any(_heading_at(each.text) for each in plain.blocks_of(text)) and any(prose):
            return True
    return any(character in text and sign.search(text) for character, sign in _SIGNS.items())


def read(data: bytes, options: ReadOptions) -> Structure:
    _write(writer := TextWriter(), _paragraphs(decode_file(data, options.encoding)))
    title = next((block.text for block in writer.blocks.so_far() if block.kind is Kind.HEADING), "")
    return writer.structure("text/markdown", title)


def model(data: bytes, options: ReadOptions) -> Model:
    text = decode_file(data, options.encoding)
    _write(writer := ModelWriter("markdown", STYLES), _certain_paragraphs(text))
    made = writer.model()
    typed = substitute(_WORDS, lambda found: found[1] or "…", text)
    made.marks["typed marks"] = [MarkSpan(0, 0, single_spaced(typed))]
    return made


def _heading_at(paragraph: str) -> re.Match[str] | None:
    """Matches a heading. A line that starts in lower case or holds code is more likely a comment."""
    found = _HEADING.match(paragraph)
    return found if found and not found[2][0].islower() else None


def _paragraphs(text: str) -> Iterator[Block]:
    """Parts the text, and finds its code: between any fences, also those in a list, or by its look."""
    text = with_unix_line_ends(text)
    if settings := _FRONT_MATTER.match(text):
        yield Block(Kind.CODE, settings[0].strip())
        text = text[settings.end() :]
    parts = _ANY_FENCED.split(text)
    for prose, indent, code in zip_longest(parts[::4], parts[1::4], parts[3::4], fillvalue=""):
        yield from mark_typed_code(plain.blocks_of(prose))
        yield Block(Kind.CODE, (dedent(code) if indent else code).strip("\n"))


def _certain_paragraphs(text: str) -> Iterator[Block]:
    """For the model, which drops only the plainest fences: what other ones say has to agree too."""
    for position, part in enumerate(_FENCED.split(with_unix_line_ends(text))):
        yield from [Block(Kind.CODE, part.strip("\n"))] if position % 2 else plain.blocks_of(part)


def _write(writer: Writer, paragraphs: Iterable[Block]) -> None:
    for paragraph in paragraphs:
        if paragraph.kind is Kind.CODE:
            writer.paragraph([TextRun(paragraph.text, {"code": "on"})], Kind.CODE)
        else:
            _write_paragraph(writer, paragraph.text)


def _write_paragraph(writer: Writer, paragraph: str) -> None:
    if heading := _heading_at(paragraph):
        writer.paragraph(_runs(heading[2], _IN_HEADING), level=len(heading[1]))
        paragraph = paragraph[heading.end() :]
    lines = split_lazily(paragraph, "\n")
    if len(top := list(islice(lines, 2))) > 1 and _TABLE_RULE.fullmatch(top[1]):
        _write_table(writer, chain(top[:1], lines))
    elif underlined := _UNDERLINED.fullmatch(paragraph):
        writer.paragraph(_runs(underlined[1], _IN_HEADING), level=1 if "=" in underlined[2] else 2)
    elif _QUOTATION.fullmatch(paragraph):
        quoted = "\n".join(line[1:].removeprefix(" ") for line in chain(top, lines))
        writer.paragraph(_runs(quoted), indent=LIST_INDENT, wrapped=True)
    elif _RULE.fullmatch(paragraph):
        writer.paragraph([TextRun("", {"rule": "on"})])
    else:
        # The lines of a diff begin with signs that are no bullets.
        lead, *items = [paragraph] if "\n+" in "\n" + paragraph else _BULLET.split(paragraph)
        writer.paragraph(_runs(lead.strip("\n")), wrapped=True)
        for spaces, item in zip(items[::2], items[1::2], strict=True):
            # Further lines count their spaces from the bullet.
            runs = _runs(item.strip("\n").replace("\n" + spaces, "\n"))
            writer.paragraph(runs, bullet=TextRun(BULLET), indent=SPACE_WIDTH * len(spaces.expandtabs()), wrapped=True)


def _write_table(writer: Writer, lines: Iterable[str]) -> None:
    table = writer.table()
    for row, line in enumerate(lines):
        for column, value in enumerate(_CELL_BORDER.split(line.strip().removeprefix("|"))):
            with writer.cell(table, TableCell(row, column)):
                writer.paragraph(_runs(value.strip().replace("\\|", "|"), {} if row else {"bold": ANY}))


def _runs(text: str, marks: Marks = NO_MARKS) -> Iterator[TextRun]:
    """Splits text at its inline marks. It gives no empty run, which would be a mark between two letters."""
    start = 0
    for found in _INLINE.finditer(text):
        if found.start() > start:
            yield TextRun(text[start : found.start()], marks)
        start = found.end()
        if found["label"]:
            target = link_target(found["label"], found["target"])
            linked: Marks = {"link": target} if target else {}
            yield from _runs(found["label"], {**marks, "colour": ANY, "underline": ANY, **linked})
        elif found["struck"]:
            yield TextRun(found["struck"], {**marks, "struck": "on"})
        elif found["code"]:
            yield TextRun(found["code"], {**marks, "code": "on"})
        else:
            yield from _runs(found["stressed"] or found["slanted"], {**marks, **_STRESS[found["more"] or ""]})
    if start < len(text):
        yield TextRun(text[start:], marks)
