"""Collects the files inside one archive or mail, within the limits and under names of their own."""

import re
from collections import Counter
from collections.abc import Callable

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import flag_partial
from dedup_assets.records import Member, Structure
from dedup_assets.settings import Limits

MAX_NAME = 1_000
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_SYSTEM_FILE = re.compile(r"(?:^|/)(?:__MACOSX/|(?:\._[^/]*|~\$[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)$)", re.I)


class Members:
    """Nothing is written to disk, so a member's name is only ever a label."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.found: list[Member] = []
        self.failures: list[UnreadableError] = []
        self._size = 0
        self._names: Counter[str] = Counter()

    def add(self, name: str, data: bytes = b"", skip: tuple[str, str] | None = None) -> None:
        """Adds a member, with a number if its name is taken. Raises UnreadableError past a limit."""
        self._size += len(data)
        check_limits(len(self.found) + 1, self._size, self.limits)
        name = unique = _UNPRINTABLE.sub(" ", name[-MAX_NAME:]).strip() or "unnamed"
        stem, dot, suffix = name.rpartition(".") if "." in name.rpartition("/")[2][1:] else (name, "", "")
        while unique in self._names:
            self._names[name] += 1
            unique = f"{stem} ({self._names[name]}){dot}{suffix}"
        self._names[unique] = 1
        self.found.append(Member(unique, data, skip))

    def add_file(self, name: str, unpack: Callable[[], bytes], *, is_link: bool = False) -> None:
        """Adds an archive's entry, or records why it is skipped. `unpack` may raise UnreadableError."""
        content, skip = b"", None
        if is_link:
            skip = ("link", "It is a link, which is not followed.")
        elif _SYSTEM_FILE.search(name):
            skip = ("system_file", "The operating system or an editor left it in the archive.")
        else:
            try:
                content = unpack()
            except UnreadableError as error:
                self.failures.append(error)
                skip = (error.cause, str(error))
        self.add(name, content, skip)

    def as_archive(self, media_type: str) -> Structure:
        """The archive's structure. With a failure it is a flagged document itself, so that the loss is noticed."""
        if not self.found:
            raise self.failures[0] if self.failures else UnreadableError("empty", "The archive holds no files.")
        structure = Structure(media_type=media_type, members=self.found, container=not self.failures)
        if self.failures:
            causes = {error.cause for error in self.failures}
            unread = sum(member.skip is not None and member.skip[0] in causes for member in self.found)
            count = f"{unread} of the archive's {len(self.found)} files cannot be read. " if unread else ""
            flag_partial(structure, ["unreadable", *sorted(causes)], f"{count}{self.failures[0]}")
        return structure


def damaged(name: str) -> UnreadableError:
    return UnreadableError("damaged", f"{name!r} is cut off or damaged.")


def locked(name: str) -> UnreadableError:
    return UnreadableError("locked", f"{name!r} needs a password.")


def unsupported(name: str) -> UnreadableError:
    return UnreadableError("unknown_format", f"{name!r} is compressed by an unsupported method.")


def check_limits(count: int, size: int, limits: Limits) -> None:
    if count > limits.members:
        raise UnreadableError("too_many_members", f"It holds more than {limits.members:,} files.")
    if size > limits.unpacked_size:
        raise UnreadableError("unpacks_too_large", f"It unpacks to more than {limits.unpacked_size:,} bytes.")
