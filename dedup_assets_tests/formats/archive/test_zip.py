import struct
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.formats.members import Members
from dedup_assets.settings import Limits
from dedup_assets_tests.formats.office_files import compound_file, docx, paragraph, structure_of, zipped


def listed(structure):
    return {member.name: member.skip[0] if member.skip else member.data for member in structure.members}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_files_are_members_and_folders_are_not(method):
    inner = zipped({"deep.txt": "deep"})
    files = {"a/": b"", "a/März.txt": b"one " * 999, "in.zip": inner, "__MACOSX/a/._x": b"-", "a/.DS_Store": b"-"}
    structure = structure_of(zipped(files, method))
    assert structure.container
    assert listed(structure) == {
        "a/März.txt": b"one " * 999,
        "in.zip": inner,
        "__MACOSX/a/._x": "system_file",
        "a/.DS_Store": "system_file",
    }


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_of_one_name_are_both_kept():
    assert listed(structure_of(zipped([("a.txt", "1"), ("a.txt", "2")]))) == {"a.txt": b"1", "a (2).txt": b"2"}


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.sampled_from(["a", "a (2)", "a.b", "a (2).b", "", " ", "unnamed", "a\0", "x.y/z"])))
def test_names_are_unique(names):
    members = Members(Limits())
    for name in names:
        members.add(name)
    assert len({member.name for member in members.found}) == len(names)


def with_first_entry(data, offset, value):
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


@pytest.mark.parametrize(
    ("offset", "value", "cause"), [(16, b"\0\0\0\0", "damaged"), (8, b"\1", "locked"), (10, b"\x62", "unknown_format")]
)
def test_a_bad_member_is_named_and_loses_no_other(offset, value, cause):
    structure = structure_of(with_first_entry(zipped({"bad.txt": "bad", "good.txt": "good"}), offset, value))
    assert listed(structure) == {"bad.txt": cause, "good.txt": b"good"}
    assert (structure.container, structure.flags) == (False, ["unreadable", cause])
    assert "bad.txt" in structure.problem


@pytest.mark.parametrize(
    ("data", "limits", "cause"),
    [
        (zipped({}), {}, "empty"),
        (zipped({"a.txt": "text"})[:-30], {}, "damaged"),
        (zipped({"a": "1", "b": "2", "c": "3"}), {"members": 2}, "too_many_members"),
        (zipped({"a": bytes(600), "b": bytes(600)}), {"unpacked_size": 1000}, "unpacks_too_large"),
        (docx(paragraph("word " * 999)), {"unpacked_size": 4000}, "unpacks_too_large"),
        (compound_file({"EncryptionInfo": b"1", "EncryptedPackage": b"2"}), {}, "locked"),
        (compound_file({"WordDocument": b"1"}), {}, "damaged"),
        (zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": "<a/>"}), {}, "no_text"),
        (compound_file({"VisioDocument": b"1"}), {}, "unknown_format"),
        (zipped({"META-INF/MANIFEST.MF": "", "A.class": ""}), {}, "unknown_format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_unpacked_is_flagged(data, limits, cause):
    structure = structure_of(data, **limits)
    assert (structure.flags, structure.members, structure.container) == (["unreadable", cause], [], False)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_a_false_size_does_not_get_past_the_limit(method):
    data = with_first_entry(zipped({"bomb": bytes(30_000_000)}, method), 24, struct.pack("<I", 10))
    tracemalloc.start()
    structure = structure_of(data, unpacked_size=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert listed(structure) == {"bomb": "damaged"}
    assert peak < 15_000_000
