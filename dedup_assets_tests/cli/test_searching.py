def test_search_updates_the_index_and_keeps_a_quoted_phrase(cli, harness):
    harness.put("lease.txt", "The notice period is short.")
    harness.put("memo.txt", "Period of notice.")
    harness.run()
    assert "behind" in cli("search", "notice", "--no-update").err
    assert [each["source_id"] for each in cli("search", "notice period", "--json").json()["documents"]] == ["lease.txt"]
    said = cli("search", "notice", "period", "--limit", 1).out
    assert "Period of notice." in said and "--page 2" in said
    assert "up to date" in cli("search").out
