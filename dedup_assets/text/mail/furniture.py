"""Puts together what a mail's body leaves out."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice, takewhile

from dedup_assets.records import Kind, MailHeaders, Span, Structure
from dedup_assets.text.locating import LineLocator
from dedup_assets.text.mail.lines import Role, lines_of
from dedup_assets.text.mail.quotes import QuotedMail, opening_of, quoted_lines, quoted_openings
from dedup_assets.text.mail.signatures import footer_lines, signature_lines

LONGEST = 1_000_000
"""In characters. A longer mail keeps all its text, and nothing counts as quoted from it."""
_MOST_OPENINGS = 8


class MailText:
    """A mail, as one that quotes and as one that is quoted."""

    def __init__(self, structure: Structure) -> None:
        blocks = structure.blocks if sum(len(block.text) for block in structure.blocks) <= LONGEST else []
        self.headers = structure.mail or MailHeaders()
        self._fields = [block.text for block in takewhile(lambda block: block.kind is Kind.FIELD, blocks)]
        self._lines = lines_of(blocks)

    @property
    def opening(self) -> str | None:
        return opening_of(self._lines) if self._lines and self._lines[0].role is Role.OWN else None

    @property
    def quoted_openings(self) -> list[str]:
        return list(islice(quoted_openings(self._lines), _MOST_OPENINGS))

    @cached_property
    def whole(self) -> QuotedMail:
        return QuotedMail(self._lines, " ".join(self._fields))

    @cached_property
    def own_part(self) -> QuotedMail:
        """The lines that are never left out as a quote."""
        own = [line for at, line in enumerate(self._lines) if line.role is Role.OWN and not self._follows_mark(at)]
        return QuotedMail(own, " ".join(self._fields))

    def furniture(self, text: str, others: Iterable[QuotedMail]) -> list[Span]:
        """Returns the spans of its normalised text that are furniture, given the mails that it may quote."""
        footer = footer_lines(self._lines, self.headers.from_list)
        lines = self._lines[: footer.start]
        found = {*footer, *signature_lines(lines, self.headers.sender or ""), *quoted_lines(lines, others)}
        return list(self._spans(text, found)) if found else []

    def _follows_mark(self, at: int) -> bool:
        return self._lines[at].paragraph in self._marked_paragraphs

    @cached_property
    def _marked_paragraphs(self) -> set[int]:
        return {line.paragraph for line in self._lines if line.depth}

    def _spans(self, text: str, positions: set[int]) -> Iterator[Span]:
        locator = LineLocator(text)
        for field in self._fields:
            locator.next_span(field)
        located = [(at in positions, locator.next_span(line.raw)) for at, line in enumerate(self._lines)]
        for omitted, run in groupby(located, lambda each: each[0]):
            if omitted and (spans := [span for _, span in run if span]):
                yield spans[0][0], spans[-1][1]
