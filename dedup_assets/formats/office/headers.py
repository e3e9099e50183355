"""Which headers and footers a document shows. Programs repeat or link them at will, so each is written once."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

from dedup_assets.formats.base import digest
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office.marks import STYLES, WORD_PROCESSOR
from dedup_assets.formats.writer import Run, Writer
from dedup_assets.records import Kind

KINDS = (Kind.HEADER, Kind.FOOTER)

Source = TypeVar("Source")
"""What the format finds a header or a footer by."""


class Headers(Generic[Source]):
    """Take a document's sections in order, then `write` the headers before its body and the footers after it."""

    def __init__(self, writer: Writer, read: Callable[[Source, Kind], Writer]) -> None:
        self._writer, self._read = writer, read
        self._contents: dict[Source, tuple[str, Writer]] = {}
        self._shown: dict[tuple[Kind, str], tuple[int, str, Writer]] = {}
        """By kind and digest: its number, its name and what it holds."""
        self._before = ""

    def section(self, sources: Mapping[tuple[Kind, str], Source | None]) -> list[Run]:
        """What to write where it begins. Its pages are `default`, and `first` or `even` if these have their own."""
        numbers = {}
        for kind in KINDS:
            usual = numbers[str(kind)] = self._number(sources.get((kind, "default")), kind, str(kind))
            for pages in ("first", "even"):
                name = f"{pages} {kind}"
                if (kind, pages) in sources and (own := self._number(sources[kind, pages], kind, name)) != usual:
                    numbers[name] = own
        shown = ", ".join(f"{name} {number or 'blank'}" for name, number in numbers.items() if number or " " in name)
        changed, self._before = shown != self._before or "first" in shown, shown
        return [Run("", {"headers": shown or "blank"})] * changed

    def check_unshown(self, sources: Iterable[Source], kind: Kind) -> None:
        """One that no page shows is inert only if it is blank, or equals one that is shown."""
        for source in sources:
            key, _ = self._content(source, kind)
            if key and (kind, key) not in self._shown:
                self._writer.unknown(f"a {kind} that no page shows")

    def write(self, kind: Kind) -> None:
        for (its_kind, _), (_, name, content) in self._shown.items():
            if its_kind is kind:
                _append(self._writer, content, name)

    def _number(self, source: Source | None, kind: Kind, name: str) -> int:
        """0 for a blank one."""
        if source is None:
            return 0
        key, content = self._content(source, kind)
        return self._shown.setdefault((kind, key), (len(self._shown) + 1, name, content))[0] if key else 0

    def _content(self, source: Source, kind: Kind) -> tuple[str, Writer]:
        if source not in self._contents:
            content = self._read(source, kind)
            self._writer.unknown(content.first_unknown)
            model = model_of(content, WORD_PROCESSOR, STYLES)
            stated = (model.text, sorted(model.marks.items()), model.indents, model.tables, model.pictures)
            self._contents[source] = (digest(repr(stated)) if any(stated) else "", content)
        return self._contents[source]


def _append(writer: Writer, content: Writer, part: str) -> None:
    for block in content.blocks:
        block.cell = block.cell and (block.cell[0] + len(writer.tables), *block.cell[1:])
    writer.blocks += content.blocks
    writer.tables += content.tables
    writer.links += content.links
    writer.paragraphs += [each._replace(marks={**each.marks, "part": part}) for each in content.paragraphs]
