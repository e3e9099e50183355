import pytest

from dedup_assets import Corpus, Settings
from dedup_assets.cli.exporting import _write_markdown_files
from dedup_assets.reports.queries.markdown import MarkdownRow
from dedup_assets_tests.mails import mail, reply


def test_markdown_has_what_the_body_has(tmp_path):
    with Corpus(settings=Settings(home=tmp_path, workers=1)) as corpus:
        text = reply("Yes, *all*\nof them.", "Shall we lease the cranes?") + "\nAnd the barge.\n\n-- \nHarbour Office"
        answer = corpus.add(mail(text, 2, answers=[1])).document_id
        assert "\\> Shall we lease the cranes?" in corpus.markdown(answer)
        corpus.add(mail("Shall we lease the cranes?"))
        assert corpus.markdown(answer).endswith("+00:00\n\nYes, \\*all\\*  \nof them.\n\nAnd the barge.\n")
        assert corpus.table("markdown").to_pylist()[0]["markdown"] == corpus.markdown(answer)


@pytest.mark.parametrize(("document_id", "name"), [("doc_1", "doc_1.md"), ("../up", "..%2Fup.md")])
def test_each_document_becomes_a_file_inside_the_folder(tmp_path, document_id, name):
    _write_markdown_files([MarkdownRow(document_id, None, "", "# Größe\n")], tmp_path)
    assert [(each.name, each.read_text("utf-8")) for each in tmp_path.iterdir()] == [(name, "# Größe\n")]
