from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dedup_assets.records import Block, Kind
from dedup_assets.text.markdown.body_blocks import body_blocks
from dedup_assets.text.markdown.rendering import to_markdown
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.office_files import structure_of

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SIGNS = [*"\\`*_[]()<>|~&#+-=:!.;1 \t\né", "a", "b", "```", "1. ", "3) ", "    ", "&amp;", "&#35;", "<b>", "---", "\r"]
TEXT = (
    st.lists(st.sampled_from(SIGNS), max_size=12).map("".join).filter(lambda text: "-" not in text or "\n" not in text)
)
BLOCKS = st.builds(
    Block,
    kind=st.sampled_from([Kind.PARAGRAPH, Kind.HEADING, Kind.LIST_ITEM, Kind.LIST_ITEM, Kind.CODE, Kind.TABLE_ROW]),
    text=TEXT | TEXT.map("2. ".__add__),
    indent=st.sampled_from([0, 18, 36, 54]),
    bullet=st.booleans(),
)


def shown(markdown):
    """The words that a reader of the rendering sees, with the numbers that lists give their items."""
    words, counters = [], []
    for token in PARSER.parse(markdown):
        assert token.type not in ("html_block", "hr", "code_block", "blockquote_open")
        if token.type.endswith("list_open"):
            counters.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
        elif token.type.endswith("list_close"):
            counters.pop()
        elif token.type == "list_item_open" and counters[-1] is not None:
            words.append(f"{counters[-1]}{token.markup}")
            counters[-1] += 1
        elif token.type == "fence":
            words += token.content.split()
        for child in token.children or ():
            assert child.type in ("text", "hardbreak")
            words += child.content.split()
    return words


def markdown_of(data, model=None):
    structure = structure_of(data)
    return to_markdown(list(body_blocks(structure, normalise(structure), model or {})))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(BLOCKS, max_size=6))
def test_text_stays_text(blocks):
    markdown = to_markdown(blocks)
    assert shown(markdown) == [word for block in blocks for word in block.text.split()]
    types = [token.type for token in PARSER.parse(markdown)]
    for kind, name in ((Kind.HEADING, "heading_open"), (Kind.CODE, "fence")):
        assert types.count(name) == sum(block.kind is kind and bool(block.text.strip()) for block in blocks)


def test_a_page_keeps_its_structure_and_loses_its_furniture():
    page = b"""<html><body><nav>Tides</nav><main><h1>Tides</h1><p>Mind the_gap &amp; *all* &lt;b&gt;.</p><h2>Steps</h2>
    <ol start=3><li>Moor<ul><li>fore<li>aft</ul><li><p>Log it</p><pre>if wet:\n\n    dry()</pre></ol>
    <table><tr><th>Port<th>Depth<tr><td><td>4|5</table></main></body></html>"""
    assert markdown_of(page) == (
        "# Tides\n\nMind the_gap & \\*all\\* \\<b>.\n\n## Steps\n\n3. Moor\n   - fore\n   - aft\n4. Log it\n\n"
        "   ```\n   if wet:\n\n       dry()\n   ```\n\n| Port | Depth |\n| --- | --- |\n|  | 4\\|5 |\n"
    )


def test_furniture_that_a_source_repeats_is_left_out():
    assert markdown_of(b"High tide is at noon.\n\nAll rights reserved", {"All rights reserved": 9}) == (
        "High tide is at noon.\n"
    )


def test_a_nearly_empty_table_stays_small():
    cells = [Block(Kind.CELL, "x", cell=(0, at, at)) for at in range(2_000)]
    assert len(to_markdown(cells)) < 10_000
