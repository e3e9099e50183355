import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets_tests.formats.office_files import proof_of, structure_of, text_of

WORDS = st.text('ab ,:"\\\n}é', max_size=5)
VALUES = st.recursive(
    st.integers() | WORDS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=8
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(VALUES)
def test_layout_and_escapes_are_ignored(value):
    tight = json.dumps({"key": value}, separators=(",", ":"))
    wide = json.dumps({"key": value}, indent=2, ensure_ascii=False)
    assert proof_of(tight.encode()) == proof_of(wide.encode("utf-8-sig"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('{"a": 1.10}', '{"a": 1.1}'),
        ('{"a": 1}', '{"a": "1"}'),
        ('{"a": 1, "a": 2}', '{"a": 2}'),
        ('{"a": [[1], 2]}', '{"a": [1, [2]]}'),
        ('{"a": ["1", "2"]}', r'{"a": ["1\", \"2"]}'),
    ],
)
def test_keys_structure_and_digits_count(one, other):
    assert proof_of(one.encode()) != proof_of(other.encode())


def test_json_lines_give_a_paragraph_each():
    assert text_of(b'{"a":1}\r\n\r\n{"a":"caf\\u00e9"}\r\n') == '{"a": 1}\n\n{"a": "café"}'


@pytest.mark.parametrize("data", [b'{"a": oops}', b'{"a":' * 5000 + b"1" + b"}" * 5000], ids=["invalid", "deep"])
def test_what_cannot_be_parsed_is_plain_text(data):
    assert structure_of(data).media_type == "text/plain"
