"""Adding a format as docs/formats.md says, and which files a new or changed format makes stale."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from dedup_assets import formats
from dedup_assets.actions import reprocess
from dedup_assets.formats import ReadOptions, read, registry
from dedup_assets.formats.registry import READERS, UNKNOWN
from dedup_assets.settings import ReadingSettings, load_settings
from dedup_assets_tests.formats.sameness import same
from dedup_assets_tests.makers import html, pdf, prose

MANUAL = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
OWN_CLASS, BUILTIN_MODULE, BUILTIN_ENTRY = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[-3:]
CUES = b"1\r\n00:00:01,000 --> 00:00:02,000\r\nGood morning.\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,500\r\nCome in.\r\n"
SUBRIP, RAR = "application/x-subrip", "application/x-rar-compressed"
TYPES = [*READERS, SUBRIP, RAR, UNKNOWN]


def versions(options=None):
    return {each: formats.reader_version(each, options or ReadOptions()) for each in TYPES}


def changed(before, after):
    return {each for each in TYPES if before[each] != after[each]}


@pytest.fixture
def with_own_format(tmp_path, monkeypatch):
    (tmp_path / "subtitles.py").write_text(OWN_CLASS)
    (tmp_path / "dedup.toml").write_text(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[-1])
    monkeypatch.syspath_prepend(tmp_path)
    return ReadOptions(reading=load_settings(config=tmp_path / "dedup.toml").reading)


def add_builtin_format(monkeypatch):
    module = ModuleType("dedup_assets.formats.text.subrip")
    exec(BUILTIN_MODULE, vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(READERS, *eval(f"{{{BUILTIN_ENTRY}}}", dict(vars(registry))).popitem())


def test_the_manuals_own_format_works(with_own_format):
    assert [block.text for block in read(CUES, with_own_format).blocks] == ["Good morning.", "Come in."]
    assert read(b"Not a subtitle.", with_own_format).media_type == "text/plain"


def test_the_manuals_builtin_format_works(monkeypatch):
    add_builtin_format(monkeypatch)
    assert [block.text for block in read(CUES, ReadOptions()).blocks] == ["Good morning.", "Come in."]
    assert same(CUES, CUES.replace(b"04,500", b"05,000"))
    assert not same(CUES, CUES.replace(b"Come", b"Go"))


def test_a_builtin_format_recognises_its_own_files_only():
    for media_type, data in {"application/pdf": pdf("text"), "text/html": html("text").encode()}.items():
        assert [name for name, each in READERS.items() if each.recognises(data)] == [media_type]


def test_a_new_builtin_format_stales_only_what_it_could_take(monkeypatch):
    before = versions()
    add_builtin_format(monkeypatch)
    assert changed(before, versions()) == {SUBRIP, "text/plain", UNKNOWN}


def test_a_new_version_of_a_builtin_format_stales_no_other_readers_files(monkeypatch):
    before = versions()
    monkeypatch.setitem(READERS, "text/html", READERS["text/html"]._replace(version="next"))
    assert changed(before, versions()) == {"text/html", UNKNOWN}


def test_a_users_format_stales_only_what_it_could_take(with_own_format, monkeypatch):
    added = versions(with_own_format)
    monkeypatch.setattr("subtitles.Subtitles.version", "next")
    expected = {SUBRIP, "text/plain", RAR, UNKNOWN}
    assert changed(versions(), added) == changed(added, versions(with_own_format)) == expected


def test_a_users_format_that_states_no_types_could_take_any_file(with_own_format, monkeypatch):
    versions(with_own_format)
    monkeypatch.delattr("subtitles.Subtitles.media_types")
    assert changed(versions(), versions(with_own_format)) == set(TYPES)


def test_reprocess_gives_a_new_format_its_files_and_reads_no_others(harness, with_own_format):
    harness.put("a.srt", CUES)
    harness.put("b.srt", CUES.replace(b"04,500", b"05,000"))
    harness.put("c.pdf", pdf(prose(1, 60)))
    harness.run()
    harness.reopen(
        reading=ReadingSettings(formats=with_own_format.reading.formats, ocr=harness.home.settings.reading.ocr)
    )
    assert reprocess.reprocess(harness.home, reprocess.find_stale(harness.home))["files_read"] == 2
    assert harness.copies() == {frozenset({"a.srt", "b.srt"}), frozenset({"c.pdf"})}


@pytest.mark.parametrize(("media_type", "released"), [("application/pdf", "1 pdf:2 ocr"), (UNKNOWN, "1")])
def test_files_read_by_the_first_release_are_stale(media_type, released):
    assert formats.reader_version(media_type, ReadOptions()) != released
