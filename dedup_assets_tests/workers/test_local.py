import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from importlib import import_module
from itertools import count, islice

import psutil
import pytest

from dedup_assets.settings import Limits, Settings
from dedup_assets.store.files import LocalStorage
from dedup_assets.workers import Failure, Split, Workers
from dedup_assets_tests.workers.hazards import act, eventually, hanging, has_ended

SCRIPT = """
import multiprocessing, sys, threading
from dedup_assets.settings import Settings
from dedup_assets.workers import Workers, process
from dedup_assets_tests.workers.hazards import act

workers = Workers(Settings(workers=2), None)
def work():
    print([result for _, result in workers.map(act, [sys.argv[1]], [0])])
"""


@pytest.fixture
def workers(tmp_path):
    settings = Settings(workers=2, limits=Limits(seconds=2, memory="200MB"))
    with closing(Workers(settings, LocalStorage(str(tmp_path)))) as workers:
        yield workers


def results(workers, function, tasks):
    done = workers.map(function, tasks, [0] * len(tasks))
    return {task: result.cause if isinstance(result, Failure) else result for task, result in done}


def pid(_):
    return os.getpid()


def value_in(module):
    return import_module(module).VALUE


def test_each_failure_costs_its_own_task_alone(workers):
    fine = {f"fine {n}": f"fine {n}" for n in range(20)}
    failures = {"crash": "crashed", "hang": "timed_out", "swell": "out_of_memory", "exit": "crashed"}
    assert results(workers, act, [*failures, *fine]) == failures | fine


def in_parts(orders):
    return Split([partial(act, order) for order in orders], tuple)


def in_naps(naps):
    return Split([partial(time.sleep, 0.3)] * naps, len)


def test_parts_are_joined_in_order_and_one_that_fails_costs_its_task_alone(workers):
    fine, deadly = tuple(f"fine {n}" for n in range(30)), ("fine", "crash", "crash", "fine")
    assert results(workers, in_parts, [deadly, fine]) == {fine: fine, deadly: "crashed"}


def test_the_time_limit_holds_for_the_sum_of_the_parts(workers):
    assert results(workers, in_naps, [1_000]) == {1_000: "timed_out"}


def test_a_stream_is_read_only_as_far_as_needed(workers):
    stream = count()
    assert all(task == result for task, result in islice(workers.map(abs, stream), 20))
    assert next(stream) < 30


def test_an_error_is_raised_in_the_caller(workers):
    with pytest.raises(KeyError, match="this"):
        results(workers, act, ["raise this"])
    assert results(workers, act, ["fine"]) == {"fine": "fine"}


def test_a_worker_stays_warm_and_is_replaced_if_it_is_killed(workers):
    first = psutil.Process(results(workers, pid, [0])[0])
    assert results(workers, pid, [0]) == {0: first.pid}
    first.kill()
    second = psutil.Process(results(workers, pid, [0])[0])
    workers.close()
    assert not first.is_running()
    assert not second.is_running()


def hoard(megabytes, kept=[]):  # noqa: B006
    kept.append(b"x" * (megabytes << 20))
    return os.getpid()


def test_a_worker_that_has_grown_is_ended_only_after_a_long_session(workers):
    grown = results(workers, hoard, [100])[100]
    assert results(workers, pid, [0]) == {0: grown}
    list(workers.map(pid, range(100)))
    assert not psutil.pid_exists(grown)


def test_the_callers_children_end_when_it_is_closed(workers):
    before = set(psutil.Process().children())
    results(workers, act, ["crash", "fine"])
    workers.close()
    assert set(psutil.Process().children()) <= before


def test_threads_get_their_own_results(workers):
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda n: results(workers, abs, [-n]), range(200)))
    assert answers == [{-n: n} for n in range(200)]


def test_work_that_is_abandoned_is_killed(workers, tmp_path):
    answers = workers.map(act, [f"hang {tmp_path / 'pids'}", "fine"], [10**6, 0])
    assert next(answers) == ("fine", "fine")
    worker, _ = hanging(tmp_path / "pids")
    answers.close()
    eventually(lambda: has_ended(worker), seconds=1.5)


def test_it_is_not_forked_in_the_middle_of_an_import(workers, tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("import time\ntime.sleep(0.3)\nVALUE = 1")
    monkeypatch.syspath_prepend(tmp_path)
    threading.Thread(target=import_module, args=["slow_module"]).start()
    eventually(lambda: "slow_module" in sys.modules)
    assert results(workers, value_in, ["slow_module"]) == {"slow_module": 1}


def test_it_keeps_no_pipe_of_the_callers_open(workers):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as cat:
        results(workers, pid, [0])
        cat.communicate(timeout=10)


@pytest.mark.parametrize(
    "ending", ["work()", "threading.Timer(0.2, work).start()", "multiprocessing.Process(target=work).start()"]
)
def test_a_script_ends_without_closing(ending):
    ended = subprocess.run([sys.executable, "-c", SCRIPT + ending, "fine"], capture_output=True, text=True, timeout=60)
    assert (ended.stdout, ended.stderr) == ("['fine']\n", "")


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_hanging_worker_ends_with_its_parent(tmp_path, how, method):
    ending = f"process.START_METHOD = {method!r}; work()"
    command = [sys.executable, "-c", SCRIPT + ending, f"hang {tmp_path / 'pids'}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        worker, _ = hanging(tmp_path / "pids")
        parent.send_signal(how)
    eventually(lambda: has_ended(worker), seconds=5)
