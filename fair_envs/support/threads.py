"""Running a compiled kernel over a batch's rows on several cores.

A step of a batch lasts some hundred microseconds, and waking a sleeping thread takes tens. So the helper threads stay
in machine code, never take Python's lock, and poll briefly before they sleep. The caller starts at once, and takes any
rows that no helper has begun, so a late helper costs nothing. Numba's own threading layers would survive either a
`fork` or use from several Python threads, and not both.
"""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fair_envs.support.cores import cores
from fair_envs.support.jit import lean_kernel, routine, thread_kernel

_MOST_THREADS = 64
_IDLE_POLLS = 2000
"""How often a helper looks for rows before it sleeps. It offers its core to other processes each time."""
_SHORT_WAIT, _LONG_WAIT = 20_000, 500_000
"""How often a thread looks for a task's end before it takes others' rows, and the caller before it offers its core."""

# The board is all that the threads share. It has a line for each thread, far enough apart to be cached separately, and
# two more: the task, and its progress. A thread's ROWS are its last row times 2**32, plus the first that nobody took.
_LINE = 16
_ROWS, _IS_ASLEEP, _LOCK = range(3)
_FUNCTION, _ARGUMENTS, _EXCEPTION, _THREADS, _CHUNK, _MUST_END = (_MOST_THREADS * _LINE + word for word in range(6))
_LEFT, _FAILURE, _IS_TAKEN = ((_MOST_THREADS + 1) * _LINE + word for word in range(3))


def row_kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Compile `function(row, ...)` for `Rows.run`.

    Like a `lean_kernel`, it may allocate nothing. It may write only to its own row of each array.

    Args:
        function: It takes a row's number and then any arrays and numbers, and returns nothing.
    """
    one_row = lean_kernel(function)

    def every_row(board: np.ndarray, rows: int, threads: int, arguments: tuple) -> None:
        _raise(_share(board, rows, threads, _task(one_row, arguments)))

    every_row.__name__, every_row.__doc__ = function.__name__, function.__doc__
    return lean_kernel(every_row)


class Rows:
    """The rows of a batch, and how many threads share them. Results are the same for any number.

    Args:
        count: The number of rows.
        per_core: The fewest rows that are worth a core. Choose as many as take about 20 microseconds a step.
    """

    def __init__(self, count: int, per_core: int) -> None:
        self.count = count
        self.threads = min(cores(), count // per_core, _MOST_THREADS) if count >= 2 * per_core else 1

    def run(self, kernel: Callable[..., None], *arguments: Any) -> None:
        """Call `kernel`, a `row_kernel`, with each row's number and the `arguments`, until all are done."""
        if self.threads > _helpers.threads:  # As in a forked or unpickled copy, whose process may have fewer cores.
            self.threads = _helpers.start(min(self.threads, cores()))
        kernel(_helpers.board, self.count, self.threads, arguments)


class _Helpers:
    """The process's helper threads, which all batches share. They start on first use, and end before a fork."""

    def __init__(self) -> None:
        self.board, self.lock = np.zeros((_MOST_THREADS + 2) * _LINE, np.int64), threading.RLock()
        self.running: list[threading.Thread] = []
        self.threads = 1
        """The caller counts as one."""

    def start(self, threads: int) -> int:
        with self.lock:
            _serve.compile((types.int64[::1], types.int64))  # type: ignore[attr-defined]
            for number in range(len(self.running) + 1, threads):
                self.running.append(threading.Thread(None, _serve, "fair-envs", (self.board, number), daemon=True))
                self.running[-1].start()
            self.threads = max(self.threads, threads)
        return threads

    def end(self) -> None:
        with self.lock:
            self.threads, self.board[_MUST_END] = 1, True
            for number, helper in enumerate(self.running, 1):
                while helper.is_alive():
                    _wake(self.board, number)
                    helper.join(0.001)
            self.running, self.board[_MUST_END] = [], False


_helpers = _Helpers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_helpers.end, after_in_child=_helpers.__init__)  # type: ignore[misc]

_yield_core = types.ExternalFunction("SwitchToThread" if sys.platform == "win32" else "sched_yield", types.intc())
_new_lock = types.ExternalFunction("PyThread_allocate_lock", types.intp())
_acquire = types.ExternalFunction("PyThread_acquire_lock", types.intc(types.intp, types.intc))
_release = types.ExternalFunction("PyThread_release_lock", types.void(types.intp))
_free_lock = types.ExternalFunction("PyThread_free_lock", types.void(types.intp))
_WORD, _STATUS = ir.IntType(64), ir.IntType(32)
_ROW_FUNCTION = ir.FunctionType(_STATUS, [_WORD.as_pointer()] * 3 + [_WORD])
"""Numba's functions return a status, and first take the places for their result and their exception."""


def _atomic(operation: str) -> Any:
    """A function that reads or changes a word of the board in one step, and returns what it held."""

    @intrinsic
    def atomic(_: Any, board: Any, index: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            word = builder.gep(context.make_array(board)(context, builder, values[0]).data, [values[1]])
            if operation == "load":
                return builder.load_atomic(word, "seq_cst", 8)
            return builder.atomic_rmw(operation, word, values[2], "seq_cst")

        return types.int64(board, types.int64, types.int64), build

    return atomic


_load, _add, _swap = map(_atomic, ("load", "add", "xchg"))


@intrinsic
def _task(typing: Any, function: Any, arguments: Any) -> Any:
    """Three addresses: a `_ROW_FUNCTION` that calls `function`, the `arguments`, and the caller's exception."""
    call = typing.resolve_function_type(function, (types.int64, *arguments), {})

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = builder.alloca(values[1].type)
        builder.store(values[1], stored)
        outputs = builder.function.args[:2]
        kind = ir.FunctionType(_STATUS, [*(output.type for output in outputs), stored.type, _WORD])
        entry = ir.Function(builder.module, kind, builder.module.get_unique_name("row"))
        entry.linkage = "internal"
        entry.attributes.add("noinline")  # One copy of the code for any number of threads, so that it rounds alike.
        inner = ir.IRBuilder(entry.append_basic_block())
        whole = inner.load(entry.args[2])
        given = [entry.args[3], *(inner.extract_value(whole, index) for index in range(len(arguments)))]
        context.get_function(function, call)(inner, given)
        inner.ret(_STATUS(0))
        addresses = [builder.ptrtoint(pointer, _WORD) for pointer in (entry, stored, outputs[1])]
        return context.make_tuple(builder, signature.return_type, addresses)

    return types.UniTuple(types.int64, 3)(function, arguments), build


@intrinsic
def _call(_: Any, function: Any, arguments: Any, exception: Any, row: Any) -> Any:
    """Run a task's row. The status is 0 unless it has raised an exception."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = [builder.inttoptr(address, _WORD.as_pointer()) for address in (_WORD(0), values[2], values[1])]
        status = builder.call(builder.inttoptr(values[0], _ROW_FUNCTION.as_pointer()), [*places, values[3]])
        return builder.sext(status, _WORD)

    return types.int64(*[types.int64] * 4), build


@intrinsic
def _raise(_: Any, status: Any) -> Any:
    """Raise the exception that a row has left, unless the status is 0."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(builder.icmp_signed("!=", values[0], _WORD(0))):
            builder.ret(builder.trunc(values[0], _STATUS))
        return context.get_dummy_value()

    return types.none(types.int64), build


@routine
def _share(board: np.ndarray, rows: int, threads: int, task: tuple[int, int, int]) -> int:
    """Run every row of a task, and return its status."""
    if threads == 1 or _swap(board, _IS_TAKEN, 1):
        for row in range(rows):
            status = _call(task[0], task[1], task[2], row)
            if status:
                return status
        return 0
    board[_FUNCTION], board[_ARGUMENTS], board[_EXCEPTION] = task
    board[_THREADS], board[_CHUNK], board[_LEFT], board[_FAILURE] = threads, rows // (32 * threads) + 1, rows, 0
    # A thread has the same rows at each call, which stay in its core's cache.
    for thread in range(threads):
        _swap(board, thread * _LINE + _ROWS, (rows * (thread + 1) // threads << 32) + rows * thread // threads)
        _wake(board, thread)
    _work(board, 0)
    if not _ends_within(board, _LONG_WAIT):
        while _load(board, _LEFT, 0):
            _yield_core()
    status = board[_FAILURE]
    _swap(board, _IS_TAKEN, 0)
    return status


@routine
def _has_rows(board: np.ndarray, thread: int) -> bool:
    last, first = divmod(_load(board, thread * _LINE + _ROWS, 0), 2**32)
    return first < last


@routine
def _ends_within(board: np.ndarray, polls: int) -> bool:
    while polls and _load(board, _LEFT, 0):
        polls -= 1
    return polls > 0


@routine
def _work(board: np.ndarray, thread: int) -> None:
    """Run a thread's own rows. Then take the others', unless they finish sooner than their data could move over."""
    _take_rows(board, thread)
    if not _ends_within(board, _SHORT_WAIT):
        threads = board[_THREADS]
        for turn in range(1, threads):
            _take_rows(board, (thread + turn) % threads)


@routine
def _take_rows(board: np.ndarray, owner: int) -> None:
    """The task stays on the board until the rows that were taken are reported, so it is read only after taking some."""
    done = 0
    while _has_rows(board, owner):
        chunk = board[_CHUNK]
        last, first = divmod(_add(board, owner * _LINE + _ROWS, chunk), 2**32)
        for row in range(first, min(first + chunk, last)):
            status = _call(board[_FUNCTION], board[_ARGUMENTS], board[_EXCEPTION], row)
            if status:
                board[_FAILURE] = status
            done += 1
    if done:
        _add(board, _LEFT, -done)


@lean_kernel
def _wake(board: np.ndarray, thread: int) -> None:
    if _load(board, thread * _LINE + _IS_ASLEEP, 0) and _swap(board, thread * _LINE + _IS_ASLEEP, 0):
        _release(board[thread * _LINE + _LOCK])


@thread_kernel
def _serve(board: np.ndarray, thread: int) -> None:
    """A helper's whole life."""
    lock = board[thread * _LINE + _LOCK] = _new_lock()
    _acquire(lock, 1)
    polls = 0
    while not _load(board, _MUST_END, 0):
        if _has_rows(board, thread):
            _work(board, thread)
            polls = 0
        elif polls < _IDLE_POLLS:
            _yield_core()
            polls += 1
        else:
            _swap(board, thread * _LINE + _IS_ASLEEP, 1)
            _acquire(lock, 1)
            polls = 0
    _release(lock)
    _free_lock(lock)
