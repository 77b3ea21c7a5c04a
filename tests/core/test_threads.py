"""Row kernels give the same results on any number of threads, whatever else the process does."""

import copy
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from towns import ID, everywhere, town

from fair_envs.support import threads
from fair_envs.support.threads import Rows, row_kernel


@row_kernel
def add_row_number(row, totals, times):
    if totals[row] < 0:
        raise ValueError("a total is negative")
    totals[row] += row * times


@row_kernel
def wait_for_the_last_row(row, flags):
    """Row 0 sees the last row's flag only if another thread runs that row meanwhile."""
    if row:
        threads._swap(flags, row, 1)
    for _ in range(10**7 * (row == 0)):
        if threads._load(flags, len(flags) - 1, 0):
            flags[0] = 1
            break
        threads._yield_core()


@pytest.fixture
def cores(monkeypatch):
    """More threads than the machine has cores, so that they are interrupted at any point."""

    def allow(count):
        monkeypatch.setattr(threads, "cores", lambda: count)

    allow(5)
    yield allow
    threads._helpers.end()


def counts_right(rows, calls=300):
    totals = np.zeros(rows.count, np.int64)
    for _ in range(calls):
        rows.run(add_row_number, totals, 2)
    return (totals == 2 * calls * np.arange(rows.count)).all()


def runs_at_once(rows):
    flags = np.zeros(rows.count, np.int64)
    rows.run(wait_for_the_last_row, flags)
    return bool(flags[0])


def test_each_row_runs_once_in_batches_of_any_size(cores):
    batches = [Rows(count, 2) for count in (0, 1, 3, 4, 7, 33, 1000)]
    assert [rows.threads for rows in batches] == [1, 1, 1, 2, 3, 5, 5]
    assert all(map(counts_right, batches))


def test_rows_run_at_once_also_after_the_helpers_have_slept(cores):
    rows = Rows(2, 1)
    assert runs_at_once(rows)
    while not threads._helpers.board[threads._LINE + threads._IS_ASLEEP]:
        threading.Event().wait(0.005)
    assert runs_at_once(rows)


@pytest.mark.parametrize("per_core", [1, 100])
def test_an_exception_in_any_row_reaches_the_caller(cores, per_core):
    rows = Rows(10, per_core)
    for row in range(10):
        with pytest.raises(ValueError, match="a total is negative"):
            rows.run(add_row_number, -1 * (np.arange(10) == row), 1)
    assert counts_right(rows)


def test_python_threads_may_each_run_their_own_batch(cores):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(counts_right, [Rows(count, 1) for count in (5, 40, 300)]))


def test_a_forked_child_starts_its_own_helpers_within_its_own_limit(cores):
    rows = Rows(2, 1)
    assert runs_at_once(rows) and counts_right(rows)
    for limit in (1, 2):
        if not (child := os.fork()):
            cores(limit)
            is_right = counts_right(rows) and rows.threads == limit and (limit == 1 or runs_at_once(rows))
            os._exit(not is_right)
        assert not any(thread.name == "fair-envs" for thread in threading.enumerate())
        assert os.waitpid(child, 0)[1] == 0
    assert runs_at_once(rows)


def test_ctrl_c_comes_between_two_whole_calls(cores, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    rows, totals = Rows(64, 1), np.zeros(64, np.int64)
    rows.run(add_row_number, totals, 1)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.02, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
        while True:
            rows.run(add_row_number, totals, 1)
    assert_array_equal(totals, totals[1] * np.arange(64))
    assert counts_right(rows)


@pytest.mark.parametrize("is_city", [False, True])
def test_a_twin_and_its_copies_step_alike_on_any_number_of_cores(cores, tmp_path, is_city):
    options = town(tmp_path, everywhere('probability="0.05"'), observation="movements") if is_city else {}
    results = []
    for count in (1, 3):
        cores(count)
        env = gym.make_vec(ID, 50, simulator="fast", **options)
        env.reset(seed=0)
        env.action_space.seed(0)
        steps = []
        for step in range(70):
            env = {20: copy.deepcopy, 40: lambda env: pickle.loads(pickle.dumps(env))}.get(step, lambda env: env)(env)
            observations, rewards, *_ = env.step(env.action_space.sample())
            steps += [observations.tobytes(), rewards.tobytes(), np.asarray(env.action_mask(), bool).tobytes()]
        assert env.dynamics.physics.rows.threads == count
        results.append(steps)
    assert results[0] == results[1]
