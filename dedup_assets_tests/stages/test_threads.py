import threading

import pytest

from dedup_assets.stages.threads import write_behind


def failing_after(count, error):
    yield from range(count)
    raise error


def test_nothing_is_saved_after_a_save_has_failed():
    saved = []
    with pytest.raises(ZeroDivisionError):
        write_behind(lambda number: saved.append(6 // number), [3, 2, 0, 1])
    assert saved == [2, 3]


def test_an_interrupt_waits_for_the_save_that_is_under_way():
    saved = []

    def save(number):
        threading.Event().wait(0.02)
        saved.append(number)

    with pytest.raises(KeyboardInterrupt):
        write_behind(save, failing_after(2, KeyboardInterrupt()))
    assert saved == [0, 1]
