import random
from unicodedata import normalize

import pytest

from dedup_assets.text.search.query import parse
from dedup_assets.text.search.snippets import snippet
from dedup_assets.text.search.words import placed_words, words


@pytest.mark.parametrize(
    "pair",
    [
        ("Große STRAẞE", "grosse strasse"),
        ("ΟΔΌΣ", "οδος"),
        ("İzmir Łódź ﬁnal", "izmir lodz final"),
        ("INV2041", "inv-2041"),
        ("ﾃﾞｰﾀ", "データ"),
        ("Acme™ co\xadop", "acme coop"),
    ],
)
def test_spellings_of_the_same_words(pair):
    assert words(pair[0]) == words(pair[1]) == words(normalize("NFD", pair[0]))


def test_any_text_gives_the_same_words_with_their_places_and_a_sound_snippet():
    rng = random.Random(1)
    for _ in range(300):
        text = normalize("NFC", "".join(rng.choices("ab ßÉ\u0301東京が청कि½7\"*_'\\\n㈱ﷺ", k=rng.randrange(400))))
        assert [each.word for each in placed_words(text)] == words(text)
        at = rng.randrange(len(text) + 1)
        found = snippet(text, parse(text[at : at + 6]))
        assert "".join(piece for piece, _ in found.pieces()) == found.text
        assert not set("".join(words(text))) & set("\"*_'\\")


def test_a_snippet_shows_the_place_that_has_most_terms():
    text = "Notice. " + "filler " * 2_000 + "The NOTICE périod is short. " + "filler " * 100
    found = snippet(text, parse("notice period"))
    assert [piece for piece, marked in found.pieces() if marked] == ["NOTICE", "périod"]
    assert found.text.startswith("… filler") and found.text.endswith("filler …") and len(found.text) < 300
