"""Long lists, kept compressed. As objects, the cells or lines of a file take 40 to 200 times its size."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, repeat
from operator import eq, sub
from typing import Any, ClassVar, TypeVar

import zstandard

T = TypeVar("T")

CHUNK = 4_096


class PackedList(Sequence[T]):
    """To be read in order. It gives out copies, so a change to one is lost.

    Its items are plain values, or tuples of one type. Those are packed by column, and whole numbers as differences.
    """

    most_unpacked = 2 * CHUNK

    def __init__(self) -> None:
        self._chunks: list[tuple[int, bytes]] = []

    @classmethod
    def collect(cls, items: Iterable[T]) -> Sequence[T]:
        """Returns a list, unless there are too many for one."""
        remaining = iter(items)
        if len(first := list(islice(remaining, cls.most_unpacked + 1))) <= cls.most_unpacked:
            return first
        (packed := cls()).extend(first)
        del first
        packed.extend(remaining)
        return packed

    def extend(self, items: Iterable[T]) -> None:
        remaining = iter(items)
        while chunk := list(islice(remaining, CHUNK)):
            self.add_encoded(len(chunk), self._encode(chunk))

    def add_encoded(self, count: int, encoded: bytes) -> None:
        # The compressor's result keeps as much memory as its input has, and a copy does not.
        self._chunks.append((count, bytes(memoryview(zstandard.compress(encoded, 1)))))

    def __len__(self) -> int:
        return sum(count for count, _ in self._chunks)

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self.chunks())

    def __getitem__(self, at: Any) -> Any:
        wanted = range(len(self))[at]
        if isinstance(wanted, int):
            return next(self.chunks(wanted))[0]
        if wanted.step < 0:
            return list(self)[at]
        rest = chain.from_iterable(self.chunks(wanted.start))
        return list(islice(rest, 0, max(wanted.stop - wanted.start, 0), wanted.step))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PackedList) and self._chunks == other._chunks:
            return True
        return isinstance(other, PackedList | list) and len(self) == len(other) and all(map(eq, self, other))

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return repr(list(self))

    def chunks(self, start: int = 0) -> Iterator[list[T]]:
        """Yields the items from this position on, in lists that are not empty."""
        for count, packed in self._chunks:
            if start < count:
                yield self._decode(count, zstandard.decompress(packed))[start:]
            start = max(start - count, 0)

    def _encode(self, items: list[Any]) -> bytes:
        row_type = type(items[0]) if isinstance(items[0], tuple) else None
        columns = [
            (True, list(map(sub, column, (0, *column)))) if set(map(type, column)) == {int} else (False, column)
            for column in (zip(*items, strict=True) if row_type else [items])
        ]
        return pickle.dumps((row_type, columns))

    def _decode(self, count: int, encoded: bytes) -> list[T]:
        row_type, stored = pickle.loads(encoded)
        columns = [accumulate(column) if are_differences else column for are_differences, column in stored]
        rows = map(tuple.__new__, repeat(row_type), zip(*columns, strict=True))
        return list(rows if row_type else columns[0])


class GrowingList(list[T]):
    """The end of a list that is being written. Appending costs what it does in any list; call `pack` now and then."""

    form: ClassVar[type[PackedList[Any]]] = PackedList
    _packed: PackedList[T] | None = None

    def pack(self) -> None:
        """Packs all but the last item, if there are many."""
        if len(self) > (self.form.most_unpacked if self._packed is None else CHUNK):
            self._packed = self._packed or self.form()
            self._packed.extend(self[:-1])
            del self[:-1]

    def so_far(self) -> Iterator[T]:
        return chain(self._packed or (), self)

    def finish(self) -> Sequence[T]:
        """Returns all that was written. Call it once."""
        if self._packed is None:
            return self[:]
        self._packed.extend(self)
        return self._packed
