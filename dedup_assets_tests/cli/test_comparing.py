from pathlib import Path

import pyarrow.parquet as pq

from dedup_assets_tests.makers import prose


def test_neighbours_and_relations_of_a_chapter(cli, harness):
    chapter = harness.put("chapter.txt", prose(1))
    harness.put("book.txt", f"{prose(1)}\n\n{prose(2, 900)}")
    harness.run()
    (book,) = cli("neighbours", chapter, "--json").json()
    assert book == {"document_id": harness.id("book.txt"), "source_id": "book.txt"} | (
        cli("similarity", "book.txt", chapter, "--json").json()
    )
    assert cli("neighbours", "chapter.txt").out.split() == [
        f"{book['similarity']:.1%}",
        book["document_id"],
        "book.txt",
    ]
    assert cli("neighbours", harness.put("new.txt", "Unlike them all.")).out == "No document is like it.\n"
    assert "no stored delivery" in cli("neighbours", "doc_none", status=2).err

    related = cli("export", "relations").rows()
    assert [(each["kind"], each["share"]) for each in related] == [("contains", 1)]
    assert [each["relations"] for each in cli("export", "changes").rows()] == [related] * 2
    cli("export", "changes", "--output", "changes.parquet")
    assert pq.read_table("changes.parquet")["relations"].to_pylist() == [related] * 2


def test_the_similarity_of_two_files_needs_no_home(cli):
    Path("a.txt").write_text("one two three four")
    Path("b.html").write_text("<html><body><p>One, two, three.</p></body></html>")
    assert cli("similarity", "a.txt", "b.html").out == "50.0%\n"
    assert not Path("home").exists()
