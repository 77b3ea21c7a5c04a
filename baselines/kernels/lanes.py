"""Short float32 vectors for Numba kernels, which LLVM keeps in the processor's vector registers.

Numba vectorises long loops by itself. It leaves short rows scalar, and cannot hold a matrix product's running
sums in registers.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

_FEATURES = (codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
HAS_MASKS = "+avx2" in _FEATURES
"""Whether the processor can load part of a register. Elsewhere these kernels are right, but slow."""
NARROW, WIDE = (16, 64) if "+avx512f" in _FEATURES else (8, 16)
"""The lanes of one register, which may overhang a row's end, and of several, which may not."""
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.count))


def _repeat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, count)(None))


def _masked(context: Any, builder: Any, kind: Any, row: Any, start: Any, count: int) -> list[Any]:
    """The address of `row[start]`, its alignment, and a mask of the lanes that fall inside the row."""
    array = context.make_array(kind)(context, builder, row)
    left = builder.trunc(builder.sub(builder.extract_value(array.shape, 0), start), _INDEX)
    return _place(builder, array.data, start, left if count == NARROW else _INDEX(count), count)


def _place(builder: Any, data: Any, start: Any, used: Any, count: int) -> list[Any]:
    inside = builder.icmp_signed("<", ir.VectorType(_INDEX, count)(list(range(count))), _repeat(builder, used, count))
    address = builder.bitcast(builder.gep(data, [start]), ir.VectorType(ir.FloatType(), count).as_pointer())
    return [address, _INDEX(4), inside]


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic(prefer_literal=True)
def zeros(_: Any, count: Any) -> Any:
    """`count` must be a constant."""
    return Lanes(count.literal_value)(count), lambda context, _, call, __: context.get_constant_null(call.return_type)


@intrinsic
def load(_: Any, row: Any, start: Any, filler: Any) -> Any:
    """The values of a contiguous row from `start` on. Lanes past its end are the filler's."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        place = _masked(context, builder, row, values[0], values[1], filler.count)
        return _call(builder, f"llvm.masked.load.v{filler.count}f32.p0", values[2].type, [*place, values[2]])

    return filler(row, types.intp, filler), generate


@intrinsic
def store(_: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write the lanes that fit into a contiguous row from `start` on."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        place = _masked(context, builder, row, values[0], values[1], lanes.count)
        _call(builder, f"llvm.masked.store.v{lanes.count}f32.p0", ir.VoidType(), [values[2], *place])

    return types.void(row, types.intp, lanes), generate


@intrinsic
def add_multiple(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """total + factor * lanes"""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        factors = _repeat(builder, values[1], lanes.count)
        return _call(builder, f"llvm.fmuladd.v{lanes.count}f32", factors.type, [factors, values[2], values[0]])

    return total(total, types.float32, lanes), generate


@intrinsic
def gated(_: Any, lanes: Any, gate: Any) -> Any:
    """Zero where the gate is zero or less. A NaN passes, so that a diverged seed stays visible."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        zero = values[0].type(None)
        return builder.select(builder.fcmp_ordered("<=", values[1], zero), zero, values[0])

    return lanes(lanes, gate), generate


@intrinsic
def transpose_tile(_: Any, source: Any, target: Any, row: Any, column: Any) -> Any:
    """Set target[column + j, row + i] to source[row + i, column + j], for every i and j below NARROW that fit."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        vector, name = ir.VectorType(ir.FloatType(), NARROW), f"v{NARROW}f32.p0"
        places = _tile(context, builder, source, values[0], values[2], values[3])
        rows = [_call(builder, f"llvm.masked.load.{name}", vector, [*place, vector(None)]) for place in places]
        # Interleaving the upper rows with the lower ones, log2(NARROW) times over, is a transposition.
        woven, half = [lane + NARROW * other for lane in range(NARROW) for other in (0, 1)], NARROW // 2
        orders = [ir.VectorType(_INDEX, NARROW)(order) for order in (woven[:NARROW], woven[NARROW:])]
        for _ in range(half.bit_length()):
            rows = [builder.shuffle_vector(rows[n], rows[n + half], order) for n in range(half) for order in orders]
        for lanes, place in zip(rows, _tile(context, builder, target, values[1], values[3], values[2]), strict=True):
            _call(builder, f"llvm.masked.store.{name}", ir.VoidType(), [lanes, *place])

    return types.void(source, target, types.intp, types.intp), generate


def _tile(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> list[list[Any]]:
    """`_masked` for each of NARROW rows of a contiguous matrix. Rows past its last have no lanes."""
    array = context.make_array(kind)(context, builder, matrix)
    height, width = cgutils.unpack_tuple(builder, array.shape)
    places = []
    for offset in range(NARROW):
        index = builder.add(row, row.type(offset))
        exists = builder.icmp_signed("<", index, height)
        left = builder.select(exists, builder.sub(width, column), row.type(0))
        # Even with no lanes, an address in a page that was never touched costs hundreds of cycles.
        start = builder.add(builder.mul(builder.select(exists, index, row), width), column)
        places.append(_place(builder, array.data, start, builder.trunc(left, _INDEX), NARROW))
    return places
