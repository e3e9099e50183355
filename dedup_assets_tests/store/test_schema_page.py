import re
from pathlib import Path

from sqlalchemy import text

from dedup_assets.store.schema import metadata
from dedup_assets_tests.makers import prose

PAGE = (Path(__file__).parents[2] / "docs" / "schema.md").read_text("utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_every_table_has_a_line():
    assert sorted(re.findall(r"^\| `(\w+)` \|", PAGE, re.MULTILINE)) == sorted(metadata.tables)


def test_the_picture_shows_only_tables_and_columns_that_exist():
    picture, tables = block("mermaid"), metadata.tables
    lines = re.findall(r"(\w+) \S+--\S+ (\w+) : (.*)", picture)
    boxes = re.findall(r"^ +(\w+) \{\n(.*?)\}", picture, re.DOTALL | re.MULTILINE)
    assert lines and boxes
    for one, other, label in lines:
        assert set(re.findall(r"\w+", label)) - {"to"} <= {*tables[one].c.keys(), *tables[other].c.keys()}
    for table, columns in boxes:
        assert {line.split()[1] for line in columns.strip().splitlines()} <= set(tables[table].c.keys())


def test_the_example_runs(harness):
    for name, seed in (("a.txt", 1), ("b.txt", 1), ("c.txt", 2)):
        harness.put(name, prose(seed))
    harness.run()
    with harness.home.ledger.read() as connection:
        assert connection.execute(text(block("sql"))).all() == [(harness.id("a.txt"), 2), (harness.id("c.txt"), 1)]
