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


def test_a_decision_on_what_has_changed_is_refused_and_a_rejection_can_be_undone(cli, harness):
    harness.run(harness.manifest([invoice("a", currency="")]))
    document = harness.id("a")
    seen = cli("decide", "seen", document).out.strip()
    made = cli("decide", "reject", document, "--by", "ann", "--seen", seen, "--json").json()
    assert "ann rejected" in cli("decide", "release", document, "--by", "bob", "--seen", seen, status=2).err
    cli("decide", "undo", made["decision_id"], "--by", "ann")
    assert harness.document("a").state == "live"
