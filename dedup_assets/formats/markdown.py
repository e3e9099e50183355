"""Markdown, read so that it agrees with its rendering.

Any plain text may look like Markdown, and a full parser would turn `2*3*4` into `234`, renumber lists and drop
surplus cells. So only marks that can mean nothing else are taken away here; all else stays as it was typed.
"""

import re
from collections.abc import Iterator

from dedup_assets.formats import plain
from dedup_assets.formats.base import LIST_STEP, SPACE_WIDTH, Outline, with_unix_line_ends
from dedup_assets.formats.emphasis import BOLD, Mark
from dedup_assets.formats.inline import link_target, struck_out
from dedup_assets.records import Block, Kind, Structure

_HEADING = re.compile(r"(#{1,6}) ++([^\n=;{}]++)(?:\n\n|\n?\Z|\n(?=[-*] |[A-Z][a-z]+ [a-z]))")
_UNDERLINED = re.compile(r"([^\n]+)\n(={3,}|-{3,}) *")
_FENCED = re.compile(r"^```[\w+-]* *\n((?:(?!```).*\n)*+)``` *$", re.MULTILINE)
_RULE = re.compile(r"-{3,} *|\*{3,} *")
_TABLE_RULE = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)++\|? *+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# Before a figure or a currency sign, a dash may be a minus.
_BULLET = re.compile(r"^([ \t]*+)[-*] +(?=[^\W\d]|[\[*`\"])(?![A-Z]{3} ?\d)", re.MULTILINE)
_QUOTATION = re.compile(r"> [\"“]?[A-Z][a-z]*+,? [a-z].*+(?:\n>.*+)*+")
"""Before anything but a sentence, the sign may mean "more than"."""
_BOLD = re.compile(r"\*\*(\w[^*]{0,500})\*\*")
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
    """Bullets and underlined headings do not tell: plain text has them too, and keeps them when it is printed."""
    if "#" in text and any(_heading_at(block.text) for block in plain.blocks_of(text)):
        return True
    return any(character in text and sign.search(text) for character, sign in _SIGNS.items())


def read_text(text: str) -> Structure:
    reader = _Reader()
    for position, part in enumerate(_FENCED.split(with_unix_line_ends(text))):
        if position % 2:
            reader.blocks.append(Block(Kind.CODE, part.strip("\n"), headings=reader.outline.path))
        else:
            for paragraph in plain.blocks_of(part):
                reader.add(paragraph.text)
    title = next((block.text for block in reader.blocks if block.kind is Kind.HEADING), "")
    return Structure(media_type="text/markdown", blocks=reader.blocks, title=title, unseen=reader.links, plain=False)


def emphasised(text: str) -> Iterator[str | Mark]:
    for position, piece in enumerate(_BOLD.split(_INLINE.sub(lambda found: found["label"] or found[0], text))):
        yield from (BOLD, piece) if position % 2 else (piece,)


def _heading_at(paragraph: str) -> re.Match[str] | None:
    """A line that starts in lower case or holds code is more likely a comment, whose `#` matters."""
    found = _HEADING.match(paragraph)
    return found if found and not found[2][0].islower() else None


class _Reader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.links: list[str] = []
        self.outline = Outline()
        self._tables = 0

    def add(self, paragraph: str) -> None:
        if heading := _heading_at(paragraph):
            self._add_heading(len(heading[1]), heading[2])
            paragraph = paragraph[heading.end() :]
        lines = paragraph.split("\n")
        if len(lines) > 1 and _TABLE_RULE.fullmatch(lines[1]):
            self.blocks += self._cells([lines[0], *lines[2:]])
            self._tables += 1
        elif underlined := _UNDERLINED.fullmatch(paragraph):
            self._add_heading(1 if "=" in underlined[2] else 2, underlined[1])
        elif _QUOTATION.fullmatch(paragraph):
            text = self._inline("\n".join(line[1:].removeprefix(" ") for line in lines))
            self.blocks.append(Block(Kind.PARAGRAPH, text, headings=self.outline.path, indent=LIST_STEP))
        elif not _RULE.fullmatch(paragraph):
            # The lines of a diff begin with signs that are no bullets.
            lead, *items = [paragraph] if "\n+" in "\n" + paragraph else _BULLET.split(paragraph)
            if lead.strip():
                self.blocks.append(Block(Kind.PARAGRAPH, self._inline(lead.strip("\n")), headings=self.outline.path))
            for spaces, item in zip(items[::2], items[1::2], strict=True):
                self._add_item(spaces, self._inline(item.strip("\n")))

    def _add_item(self, spaces: str, text: str) -> None:
        indent = SPACE_WIDTH * len(spaces.expandtabs())
        text = text.replace("\n" + spaces, "\n")  # Further lines count their spaces from the bullet.
        self.blocks.append(Block(Kind.LIST_ITEM, text, headings=self.outline.path, indent=indent, bullet=True))

    def _add_heading(self, level: int, source: str) -> None:
        text = self._inline(source)
        self.outline.enter(level, text)
        self.blocks.append(Block(Kind.HEADING, text, headings=self.outline.path))

    def _cells(self, lines: list[str]) -> Iterator[Block]:
        for row, line in enumerate(lines):
            for column, value in enumerate(_CELL_BORDER.split(line.strip().removeprefix("|"))):
                if text := self._inline(value.strip().replace("\\|", "|")):
                    yield Block(Kind.CELL, text, headings=self.outline.path, cell=(self._tables, row, column))

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._shown, text)

    def _shown(self, found: re.Match[str]) -> str:
        if found["label"]:
            label = self._inline(found["label"])
            self.links += link_target(label, found["target"])
            return label
        if found["struck"]:
            return struck_out(found["struck"])
        return found["code"] or self._inline(found["stressed"] or found["slanted"])
