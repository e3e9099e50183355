from dedup_assets_tests.actions.payables import invoice


def test_the_export_for_payables_waits_for_a_decision(cli, harness):
    harness.run(harness.manifest([invoice("a"), invoice("b", number="N-a-1", total="102.00")]))
    assert len(cli("export", "changes").rows()) == 2
    assert cli("export", "changes", "--view", "payables").rows() == []
    cli("decide", "delete", harness.id("a"), "--by", "clerk")
    (change,) = cli("export", "changes", "--view", "payables").rows()
    assert (change["kind"], change["document_id"]) == ("added", harness.id("b"))
    assert cli("export", "changes", "--view", "payables", "--after", change["cursor"]).rows() == []
    assert "--view applies to changes" in cli("export", "documents", "--view", "payables", status=2).err
