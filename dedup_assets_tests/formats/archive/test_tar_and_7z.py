"""Tar, gzip and 7z archives behave as ZIP does."""

import bz2
import lzma
import random
import tarfile
import tracemalloc
import zipfile

import py7zr
import pytest

from dedup_assets import formats
from dedup_assets.actions import reprocess
from dedup_assets.formats import registry
from dedup_assets_tests.formats.archive_files import MAKERS, gzipped, seven_zipped, tarred
from dedup_assets_tests.formats.office_files import docx, paragraph, structure_of, zipped
from dedup_assets_tests.makers import pdf, prose

STORED = [{"id": py7zr.FILTER_COPY}]
each_kind = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def listed(structure):
    return {member.name: member.skip[0] if member.skip else member.data for member in structure.members}


@each_kind
def test_files_are_members_whatever_the_first_looks_like(make):
    files = {"BM first.pdf": pdf("text"), "none": b"", f"{'long/' * 40}März.txt": b"one " * 999}
    structure = structure_of(make([*files.items(), ("a/.DS_Store", b"-"), ("a.txt", b"1"), ("a.txt", b"2")]))
    assert structure.container
    assert listed(structure) == files | {"a/.DS_Store": "system_file", "a.txt": b"1", "a (2).txt": b"2"}


@each_kind
@pytest.mark.parametrize(
    ("limits", "cause"), [({"members": 2}, "too_many_members"), ({"unpacked_size": 1000}, "unpacks_too_large")]
)
def test_the_limits_hold(make, limits, cause):
    structure = structure_of(make(dict.fromkeys("abc", bytes(400))), **limits)
    assert (structure.flags, structure.members) == (["unreadable", cause], [])


@each_kind
def test_an_archive_that_is_cut_off_anywhere_is_flagged(make):
    data = make({name: random.Random(name).randbytes(1024) for name in "abc"})
    for end in range(256, min(len(data), 4609), 256):
        assert "unreadable" in structure_of(data[:end]).flags, end


@pytest.mark.parametrize("inner", [zipped({"b.txt": "b"}), docx(paragraph("b"))], ids=["zip", "docx"])
def test_a_zip_that_is_cut_off_does_not_pass_for_one_inside_it(inner):
    data = zipped({"a.txt": "a", "inner": inner}, zipfile.ZIP_STORED)
    assert structure_of(data[:-40]).flags == ["unreadable", "damaged"]


def test_links_and_devices_in_a_tar_are_skipped():
    kinds = {"dir": tarfile.DIRTYPE, "soft": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE, "pipe": tarfile.FIFOTYPE}
    files = {"./a": b"1", "../up": b"2"} | {name: {"type": kind, "linkname": "./a"} for name, kind in kinds.items()}
    expected = {"a": b"1", "../up": b"2", "soft": "link", "hard": "link", "pipe": "not_a_file"}
    assert listed(structure_of(tarred(files))) == expected


def test_links_and_folders_in_a_7z_are_skipped(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a").write_text("1")
    (tmp_path / "in/b").symlink_to("a")
    with py7zr.SevenZipFile(tmp_path / "a.7z", "w") as archive:
        archive.writeall(tmp_path / "in", "in")
    assert listed(structure_of((tmp_path / "a.7z").read_bytes())) == {"in/a": b"1", "in/b": "link"}


def test_damage_in_a_tar_flags_it_and_keeps_the_members_before():
    data = tarred({"a": b"1", "b": b"2" * 900}, format=tarfile.USTAR_FORMAT)
    cut, corrupt = structure_of(data[:2000]), structure_of(data[:1024] + b"?" + data[1025:])
    assert (listed(cut), listed(corrupt)) == ({"a": b"1", "b": "damaged"}, {"a": b"1"})
    assert cut.flags == corrupt.flags == structure_of(gzipped(data)[:-8] + bytes(8)).flags == ["unreadable", "damaged"]


def test_a_tar_whose_first_header_is_corrupt_is_flagged():
    assert structure_of(b"?" + tarred({"a": b"1"})[1:]).problem == "The archive's first header is damaged."


def test_a_bad_block_of_a_7z_loses_no_other():
    data = seven_zipped({"a": b"first", "b": b"second"}, filters=STORED)
    data = seven_zipped({"c": b"third", "d": b"fourth"}, onto=data, filters=STORED)
    structure = structure_of(data.replace(b"second", b"SECOND"))
    assert listed(structure) == {"a": b"first", "b": "damaged", "c": b"third", "d": b"fourth"}
    assert structure.flags == ["unreadable", "damaged"]


@pytest.mark.parametrize("header_encryption", [False, True])
def test_passwords_are_tried_on_a_7z(header_encryption):
    data = seven_zipped({"a": b"text"}, password="right", header_encryption=header_encryption)
    for passwords in ((), ("wrong",)):
        assert formats.read(data, formats.ReadOptions(passwords=passwords)).flags == ["unreadable", "locked"]
    assert listed(formats.read(data, formats.ReadOptions(passwords=("wrong", "right")))) == {"a": b"text"}


def test_a_compressed_file_is_one_member():
    assert listed(structure_of(gzipped(b"text", "März.txt"))) == {"März.txt": b"text"}
    for data in (gzipped(b"te") + gzipped(b"xt"), bz2.compress(b"text"), lzma.compress(b"text")):
        assert listed(structure_of(data)) == {"contents": b"text"}
        assert structure_of(data[:-5]).flags == ["unreadable", "damaged"]


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (b"", "unpacks_too_large"),
        (tarred({"a": {"size": 1 << 32}})[:512], "unpacks_too_large"),
        (tarred({"a": {"size": 1 << 32, "type": tarfile.XHDTYPE}})[:512], "damaged"),
        (tarred({"a": {"type": tarfile.DIRTYPE}})[:512] * 200, "too_many_members"),
    ],
    ids=["one file", "a member", "a header", "folders"],
)
def test_a_gzip_bomb_takes_no_memory(head, cause):
    data = gzipped(head) + gzipped(bytes(10_000_000)) * 500
    tracemalloc.start()
    structure = structure_of(data, unpacked_size=50_000_000, members=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert structure.flags == ["unreadable", cause]
    assert peak < 15_000_000


def test_nesting_is_limited(harness):
    data = prose(0).encode()
    for _ in range(12):
        data = gzipped(data)
    harness.put("deep.gz", data)
    harness.run()
    assert [each.flags for each in harness.documents()] == [["nested_too_deep", "unreadable"]]


def test_reprocess_unpacks_what_had_no_reader(harness, monkeypatch):
    for kind, make in MAKERS.items():
        harness.put(f"a.{kind}", make({"a.txt": prose(kind).encode()}))
    with monkeypatch.context() as before:
        for name in ("x-tar", "gzip", "x-bzip2", "x-xz", "x-7z-compressed"):
            before.delitem(registry.READERS, f"application/{name}")
        harness.run()
    assert [each.flags for each in harness.documents()] == [["unknown_format", "unreadable"]] * len(MAKERS)
    harness.reopen()
    reprocess.reprocess(harness.home, reprocess.find_stale(harness.home))
    assert harness.copies() == {frozenset({f"a.{kind}!/a.txt"}) for kind in MAKERS}


def test_reprocess_takes_members_that_were_locked(harness, monkeypatch):
    harness.put("a.7z", seven_zipped({"a.txt": prose(0).encode()}, password="right"))
    harness.run()
    monkeypatch.setenv("ARCHIVE_PASSWORD", "right")
    harness.reopen(feeds=[harness.feed(passwords_env=["ARCHIVE_PASSWORD"])])
    reprocess.reprocess(harness.home, reprocess.find_stale(harness.home))
    assert harness.copies() == {frozenset({"a.7z!/a.txt"})}
