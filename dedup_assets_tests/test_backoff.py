from dedup_assets.backoff import delay, retry_delay


def test_the_delay_doubles_up_to_the_longest():
    assert [delay(failures, 10, 60) for failures in (0, 1, 2, 3, 4, 100_000)] == [0, 10, 20, 40, 60, 60]


def test_a_fetch_is_retried_at_once_three_times():
    assert [retry_delay(failures) for failures in (1, 3, 4, 5, 99)] == [0, 0, 60, 120, 21_600]
