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
    limit = _repeat(builder, left if count == NARROW else _INDEX(count), count)
    inside = builder.icmp_signed("<", ir.VectorType(_INDEX, count)(list(range(count))), limit)
    address = builder.bitcast(builder.gep(array.data, [start]), ir.VectorType(ir.FloatType(), count).as_pointer())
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
def standardised(_: Any, lanes: Any, centre: Any, factor: Any, limit: Any) -> Any:
    """(lanes - centre) * factor, kept within ±limit."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        result, bound = builder.fmul(builder.fsub(*values[:2]), values[2]), _repeat(builder, values[3], lanes.count)
        for beyond, edge in ((">", bound), ("<", builder.fneg(bound))):
            result = builder.select(builder.fcmp_ordered(beyond, result, edge), edge, result)
        return result

    return lanes(lanes, centre, factor, types.float32), generate
