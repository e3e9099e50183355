import re
from pathlib import Path

from dedup_assets.formats import ReadOptions, read
from dedup_assets.settings import load_settings

MANUAL = Path(__file__).parents[2] / "docs" / "formats.md"
CUES = b"1\r\n00:00:01,000 --> 00:00:02,000\r\nGood morning.\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,500\r\nCome in.\r\n"


def test_the_example_in_the_manual_works(tmp_path, monkeypatch):
    examples = dict(re.findall(r"```(\w+)\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL))
    (tmp_path / "subtitles.py").write_text(examples["python"])
    (tmp_path / "dedup.toml").write_text(examples["toml"])
    monkeypatch.syspath_prepend(tmp_path)
    options = ReadOptions(reading=load_settings(config=tmp_path / "dedup.toml").reading)
    assert [block.text for block in read(CUES, options).blocks] == ["Good morning.", "Come in."]
    assert read(b"Not a subtitle.", options).media_type == "text/plain"
