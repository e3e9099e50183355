"""Which headers and footers a document shows. Programs repeat or link them at will, so each is written once."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Generic, TypeVar

from dedup_assets.formats.base import digest
from dedup_assets.formats.model_builder import build_model
from dedup_assets.formats.office.marks import STYLES, WORD_PROCESSOR
from dedup_assets.formats.writer import TextRun, Writer
from dedup_assets.records import Kind

HEADER_KINDS = (Kind.HEADER, Kind.FOOTER)

HeaderKey = TypeVar("HeaderKey")


class PageHeaders(Generic[HeaderKey]):
    """Takes a document's sections in order. Then `write` the headers before its body and the footers after it."""

    def __init__(self, writer: Writer, read: Callable[[HeaderKey, Kind], Writer]) -> None:
        self._writer, self._read = writer, cache(read)
        self._digest = cache(self._digest_of)
        self._numbers: dict[tuple[Kind, str], int] = {}
        self._shown: dict[Kind, list[tuple[str, Writer]]] = {kind: [] for kind in HEADER_KINDS}
        self._previous = ""

    def section(self, sources: Mapping[tuple[Kind, str], HeaderKey | None]) -> list[TextRun]:
        """The marks to write where a section begins. Its pages are `default`, and perhaps `first` or `even`."""
        numbers = {}
        for kind in HEADER_KINDS:
            usual = numbers[str(kind)] = self._number(sources.get((kind, "default")), kind, str(kind))
            for pages in ("first", "even"):
                name = f"{pages} {kind}"
                if (kind, pages) in sources and (own := self._number(sources[kind, pages], kind, name)) != usual:
                    numbers[name] = own
        shown = ", ".join(f"{name} {number or 'blank'}" for name, number in numbers.items() if number or " " in name)
        changed, self._previous = shown != self._previous or "first" in shown, shown
        return [TextRun("", {"headers": shown or "blank"})] * changed

    def check_unshown(self, sources: Iterable[HeaderKey], kind: Kind) -> None:
        """A header that no page shows is inert only if it is blank, or equals one that is shown."""
        for source in sources:
            if (key := self._digest(source, kind)) and (kind, key) not in self._numbers:
                self._writer.unknown(f"a {kind} that no page shows")

    def write(self, kind: Kind) -> None:
        writer = self._writer
        for name, content in self._shown[kind]:
            for block in content.blocks:
                block.cell = block.cell and (block.cell[0] + len(writer.tables), *block.cell[1:])
            writer.blocks += content.blocks
            writer.tables += content.tables
            writer.links += content.links
            writer.paragraphs += [each._replace(marks={**each.marks, "part": name}) for each in content.paragraphs]

    def _number(self, source: HeaderKey | None, kind: Kind, name: str) -> int:
        """Numbers distinct headers from 1. A blank one is 0."""
        if source is None or not (key := self._digest(source, kind)):
            return 0
        if (kind, key) not in self._numbers:
            self._shown[kind].append((name, self._read(source, kind)))
        return self._numbers.setdefault((kind, key), len(self._numbers) + 1)

    def _digest_of(self, source: HeaderKey, kind: Kind) -> str:
        content = self._read(source, kind)
        self._writer.unknown(content.first_unknown)
        model = build_model(content, WORD_PROCESSOR, STYLES)
        compared = (model.text, sorted(model.marks.items()), model.indents, model.tables, model.pictures)
        return digest(repr(compared)) if any(compared) else ""
