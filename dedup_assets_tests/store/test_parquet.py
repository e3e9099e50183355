import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.store.publishing import parquet

STRINGS = st.lists(st.none() | st.text(max_size=5), min_size=1, max_size=20)


@settings(max_examples=40, derandomize=True)
@given(STRINGS, st.lists(st.lists(st.text(max_size=5), max_size=3), min_size=1, max_size=10))
def test_columns_are_packed_as_arrow_packs_them(strings, lists):
    for values, kind in ((strings, pa.string()), (strings, pa.large_string()), (lists, pa.list_(pa.string()))):
        packed = parquet._array(values, kind)
        packed.validate(full=True)
        assert packed.equals(pa.array(values, kind))
