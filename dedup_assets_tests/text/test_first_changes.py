import random

from dedup_assets.text.first_changes import first_changes


def test_the_changes_lead_from_one_text_to_the_other():
    chance = random.Random(1)
    for _ in range(500):
        old = [f"w{at}" for at in range(chance.randrange(700))]
        new = list(old)
        for edit in range(chance.randrange(5)):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randrange(3)] = [f"new{edit}-{n}" for n in range(chance.randrange(3))]
        changes, more = first_changes(old, new, 9)
        removed, added = ({word for each in changes for word in each[side]} for side in (1, 2))
        assert [word for word in old if word not in removed] == [word for word in new if word not in added]
        assert (bool(changes), more) == (old != new, False)
        assert len(removed) <= 16
        assert first_changes(old, new, 1) == (changes[:1], len(changes) > 1)


def test_texts_that_do_not_meet_again_are_said_to_differ_further():
    (change,), more = first_changes(["a", *"x" * 900], ["a", *"y" * 900], 3)
    assert (change.before, change.removed[0], change.added[0], more) == (["a"], "x", "y", True)
