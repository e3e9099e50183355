import random
from datetime import UTC, datetime

import pytest
from sqlalchemy import func, select

from dedup_assets import Corpus, Settings
from dedup_assets.actions.purge import purge
from dedup_assets.records import DocumentState, Scope
from dedup_assets.stages import pipeline
from dedup_assets.store import documents
from dedup_assets.store.schema.mail import mail_keys, mails
from dedup_assets_tests.formats.office_files import compound_file, outlook_message
from dedup_assets_tests.mails import SENDER, mail, message_id, reply
from dedup_assets_tests.makers import prose

TEXTS = [" ".join(prose(seed, 30).split()) for seed in range(5)]
ORIGINAL, ANSWER = mail(TEXTS[0]), mail(reply(TEXTS[1], TEXTS[0]), 2, answers=[1])


@pytest.fixture
def corpus(tmp_path):
    with Corpus(settings=Settings(home=tmp_path, workers=1)) as opened:
        yield opened


def replies(corpus):
    rows = corpus.table("relations").to_pylist()
    return {(row["document_id"], row["other_id"]) for row in rows if row["kind"] == "replies_to"}


def test_a_quote_leaves_and_returns_as_the_quoted_mail_comes_and_goes(tmp_path, database_url):
    with Corpus(settings=Settings(home=tmp_path, workers=1, database_url=database_url)) as corpus:
        answer, cursor = corpus.add(ANSWER).document_id, 0

        def told():
            nonlocal cursor
            changes = list(corpus.changes(cursor))
            cursor = changes[-1].cursor
            (document,) = [each.document for each in changes if each.document_id == answer and each.body_changed]
            assert TEXTS[0] in document.text
            assert TEXTS[1] in document.body
            return TEXTS[0] in document.body, len(replies(corpus))

        corpus.add(ORIGINAL, owner="another")
        assert told() == (True, 0)
        original = corpus.add(ORIGINAL).document_id
        assert told() == (False, 1)
        assert replies(corpus) == {(answer, original)}
        corpus.delete(original)
        assert told() == (True, 0)
        corpus.restore(original)
        assert told() == (False, 1)
        purge(corpus._home, [original], owner="another")
        assert told() == (True, 0)
        with corpus._home.ledger.read() as connection:
            for table in (mails, mail_keys):
                assert connection.scalar(select(func.count(table.c.document.distinct()))) == 1


@pytest.mark.parametrize("seed", range(4))
def test_each_text_of_a_thread_is_in_one_body_whatever_arrives_when(corpus, seed):
    chance, thread, text = random.Random(seed), [], ""
    for number, own in enumerate(TEXTS, 1):
        text = reply(own, text) if text else own
        thread.append(mail(text, number, answers=range(1, number), **({"References": None} if seed % 2 else {})))
    order = chance.sample(range(5), 5)
    ids = dict(zip(order, [corpus.add(thread[at]).document_id for at in order], strict=True))
    found = [corpus.document(ids[at]) for at in range(5)]
    assert [each.body.partition("+00:00\n\n")[2] for each in found] == TEXTS
    assert {each.mail.thread for each in found} == {message_id(1)}
    assert replies(corpus) == {(ids[at + 1], ids[at]) for at in range(4)}
    for at in chance.sample(range(4), 4):
        corpus.delete(ids.pop(at))
        bodies = " ".join(corpus.document(each).body for each in ids.values())
        assert all(own in bodies for own in TEXTS)


def test_two_mails_that_quote_each_other_lose_nothing(corpus):
    pair = [mail(reply(TEXTS[n], TEXTS[0]), n, answers=[3 - n]) for n in (1, 2)]
    assert sum(TEXTS[0] in corpus.document(each.document_id).body for each in corpus.add_many(pair)) == 1


def test_mails_without_an_owner_know_nothing_of_each_other(corpus):
    _, answer = corpus.add_many([ORIGINAL, ANSWER], owner=None)
    assert TEXTS[0] in corpus.document(answer.document_id).body
    assert not replies(corpus)


def test_a_quote_is_found_by_its_first_words_where_no_header_names_it(corpus):
    answer = corpus.add(mail(reply(TEXTS[1], TEXTS[0]), 2)).document_id
    corpus.add(ORIGINAL)
    assert TEXTS[0] not in corpus.document(answer).body
    assert not replies(corpus)


def test_an_outlook_message_answers_a_mail_in_a_mailbox(corpus):
    properties = {0x1000: reply(TEXTS[1], TEXTS[0]), 0x1035: message_id(2), 0x1042: message_id(1)}
    answer = corpus.add(compound_file(outlook_message("Re: Lease", properties))).document_id
    (original,) = corpus.add(b"From office@example.com Mon Jun  1 09:01:00 2026\n" + ORIGINAL).parts
    assert replies(corpus) == {(answer, original.document_id)}
    assert TEXTS[0] not in corpus.document(answer).body
    rows = {row["document_id"]: row["mail"] for row in corpus.table("documents").to_pylist()}
    assert (rows[answer]["message_id"], rows[answer]["thread"]) == (message_id(2), message_id(1))
    assert rows[original.document_id] == {
        "message_id": message_id(1),
        "date": datetime(2026, 6, 1, 9, 1, tzinfo=UTC),
        "sender": SENDER,
        "in_reply_to": None,
        "thread": message_id(1),
    }


def test_consumers_hear_when_a_missing_link_joins_two_threads(corpus):
    last = corpus.add(mail(TEXTS[2], 3, answers=[2])).document_id
    corpus.add(mail(TEXTS[1], 2, answers=[1]))
    told = [(each.kind, each.body_changed) for each in corpus.changes() if each.document_id == last]
    assert told == [("added", True), ("updated", False)]
    assert corpus.document(last).mail.thread == message_id(1)


def test_a_mail_that_ends_between_two_stages_is_not_missed(corpus):
    original, answer = (each.document_id for each in corpus.add_many([ORIGINAL, ANSWER]))
    with corpus._home.ledger.write() as connection:
        documents.end(connection, DocumentState.DELETED, {corpus._row(original).id: None})
    pipeline.process(corpus._home, Scope(), start="near_duplicate_groups")
    pipeline.process(corpus._home, Scope())
    assert TEXTS[0] in corpus.document(answer).body
