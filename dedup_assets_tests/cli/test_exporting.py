from dedup_assets_tests.makers import edited, prose


def test_one_per_group_says_how_many_it_leaves_out(cli, harness):
    for number in range(3):
        harness.put(f"{number}.txt", edited(prose(1), number, 1))
    harness.run()
    said = cli("export", "documents", "--one-per-group", "--keep", "newest")
    assert [row["document_id"] for row in said.rows()] == [harness.id("2.txt")]
    assert said.err == "one per group: 2 documents left out\n"
    assert "one per group" in cli("export", "documents", "--keep", "newest", status=2).err
