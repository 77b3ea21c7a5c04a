"""Tracks which car slots of an env are in use, and lists those that need attention without a branch for each."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fair_envs.envs.traffic.driving import FAR, HALF, ONE, ZERO, f32
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    ALERT_AT,
    BLOCK,
    BLOCK_SIZE,
    BRAKING,
    END,
    HAS_CHOICE,
    HORIZON,
    ON,
    POSITION,
    REACTION,
    REVIEW,
    ROOM,
    SERIAL,
    SPEED,
    TOP_SPEED,
    WAIT,
    WORD_BLOCKS,
    Road,
)
from fair_envs.support.jit import routine

EXISTS, SLEEPS, IS_NEAR_THE_END, HAS_CROSSED, REVIEWS = range(5)
_ZEROS = WAIT
"""Any field of the first block, which holds no car."""


@intrinsic
def _trailing_zeros(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), build


@intrinsic
def _exceeds(_: Any, cars: Any, field: Any, other: Any, margin: Any) -> Any:
    """A bit for each car of a block: whether `field` is above `other` plus a margin. `cars` is the array's address.

    Left to itself, LLVM unrolls so short a loop and then vectorises the one around it, with gathers.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), BLOCK)
        data = builder.inttoptr(arguments[0], ir.FloatType().as_pointer())
        first, second = (
            builder.load(builder.bitcast(builder.gep(data, [index]), vector.as_pointer()), align=4)
            for index in arguments[1:3]
        )
        margins = builder.insert_element(vector(None), arguments[3], ir.IntType(32)(0))
        margins = builder.shuffle_vector(margins, margins, ir.VectorType(ir.IntType(32), BLOCK)(None))
        bits = builder.bitcast(builder.fcmp_ordered(">", first, builder.fadd(second, margins)), ir.IntType(BLOCK))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(types.uintp, types.intp, types.intp, types.float32), build


@routine
def choose(cars: np.ndarray, used: np.ndarray, test: int, value: f32, chosen: np.ndarray) -> np.int64:
    """List the cars that pass a test in `chosen`, and count them. `value` is the time, or the longest overhang."""
    count, data = np.uint64(0), cars.ctypes.data
    for word in range(len(used)):
        mask = np.uint64(0)
        for index in range(WORD_BLOCKS):
            block = np.int64(_car_at(word, index * BLOCK))
            if test == IS_NEAR_THE_END:
                # With no leader on its lane, a car must also mind the rear of one that has left it.
                bits = _exceeds(data, block + ROOM, _ZEROS, HALF * FAR)
                bits &= _exceeds(data, block + HORIZON, block + ALERT_AT, -value)
                bits |= _exceeds(data, block + HORIZON, block + ALERT_AT, ZERO)
            elif test == HAS_CROSSED:
                bits = _exceeds(data, block + POSITION, block + END, ZERO)
            elif test == REVIEWS:
                bits = _exceeds(data, block + HAS_CHOICE, _ZEROS, ZERO) & ~_exceeds(data, block + REVIEW, _ZEROS, value)
            else:
                bits = _exceeds(data, block + ALERT_AT, _ZEROS, FAR)
            mask |= bits << np.uint64(index * BLOCK)
        mask = used[word] if test == EXISTS else mask & used[word]
        while mask:
            chosen[count] = _car_at(word, _trailing_zeros(mask))
            count, mask = count + np.uint64(1), mask & (mask - np.uint64(1))
    return np.int64(count)


@routine
def vacate(road: Road, car: int) -> None:
    """Empty a car's slot. It then stands still, so the vector loops may run over it."""
    cars = road.cars
    cars[car + POSITION] = cars[car + SPEED] = cars[car + ACCELERATION] = ZERO
    cars[car + TOP_SPEED] = cars[car + BRAKING] = cars[car + REACTION] = ONE
    road.ids[car + ON] = road.ids[car + AHEAD] = road.ids[car + SERIAL] = 0


@routine
def toggle(used: np.ndarray, car: int) -> None:
    place = (car // BLOCK_SIZE - 1) * BLOCK + car % BLOCK
    used[place >> 6] ^= np.uint64(1) << np.uint64(place & 63)


@routine
def _car_at(word: int, bit: int) -> np.uint32:
    return np.uint32((1 + word * WORD_BLOCKS + (bit >> 4)) * BLOCK_SIZE + (bit & (BLOCK - 1)))


@routine
def spare_car(road: Road, counts: np.record, used: np.ndarray) -> int:
    """The first car that is not in use, so that those in use stay packed."""
    for word in range(counts.words):
        if ~used[word]:
            return _car_at(word, _trailing_zeros(~used[word]))
    for bit in range(64):
        vacate(road, _car_at(counts.words, bit))
    counts.words += 1
    return _car_at(counts.words - 1, 0)
