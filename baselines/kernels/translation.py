"""Torch's commonest operations as NumPy calls on the same memory. Any other is repeated in torch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines import kernels
from fair_envs.support.jit import lean_kernel

Call = Callable[[], Any]

_ELEMENTWISE: dict[tuple[str, int], Any] = {
    **{(name, 1): getattr(np, name) for name in ("exp", "log", "sqrt", "tanh", "abs", "reciprocal")},
    **{(name, 2): getattr(np, name) for name in ("add", "minimum", "maximum", "logical_and")},
    ("neg", 1): np.negative,
    ("sub", 2): np.subtract,
    ("mul", 2): np.multiply,
    ("div", 2): np.divide,
    ("eq", 2): np.equal,
    ("lt", 2): np.less,
    ("le", 2): np.less_equal,
    ("gt", 2): np.greater,
    ("ge", 2): np.greater_equal,
}
_WITH_OUT: dict[str, tuple[Any, str]] = {
    "bmm": (torch.bmm, "out"),
    "_log_softmax": (torch._log_softmax, "out"),
    "_log_softmax_backward_data": (torch._log_softmax_backward_data, "out"),
    "threshold_backward": (torch.ops.aten.threshold_backward.grad_input, "grad_input"),
}


def calls_for(operation: Any, arguments: tuple, options: dict[str, Any], result: Any) -> list[Call]:
    """Calls that compute `result` again, in place, from the arguments' memory."""
    name = operation.overloadpacket.__name__.removesuffix("_")
    if "empty" in name:
        return []
    if name in ("clone", "_to_copy"):
        return [partial(np.copyto, _array(result), _array(arguments[0]), "unsafe")]
    if name == "native_layer_norm" and arguments[2] is arguments[3] is None and _is_rows(arguments[0]):
        rows = result[1].numel()
        arrays = (_array(part).reshape(rows, -1) for part in (arguments[0], *result))
        return [partial(_layer_norm, *arrays, np.float32(arguments[4]))]
    if isinstance(result, Tensor) and not options and result.dtype in (torch.float32, torch.bool):
        calls = _in_numpy(name, [_array(part) for part in arguments], _array(result))
        if calls:
            return calls
    if name in _WITH_OUT and not options:
        function, keyword = _WITH_OUT[name]
        plain = (part.detach() if isinstance(part, Tensor) else part for part in arguments)
        return [partial(function, *plain, **{keyword: result.detach()})]
    return [partial(_in_torch, operation, arguments, options, result)]


def _in_numpy(name: str, given: list[Any], out: np.ndarray) -> list[Call]:
    match name, given:
        case _ if (name, len(given)) in _ELEMENTWISE:
            return [_elementwise(_ELEMENTWISE[name, len(given)], given, out)]
        case "bmm", [left, right] if _suits_kernel(left, right, out):
            from baselines.kernels.products import product_call

            return [product_call(left, right, out)]
        case "relu", [values]:
            return _in_numpy("clamp", [values, 0], out)
        case "rsub", [values, other]:
            return [_elementwise(np.subtract, [other, values], out)]
        case "sum", [values, [_, *_] as axes, *keeps_axes]:
            axes = tuple(axis % values.ndim for axis in axes)
            return [
                partial(np.add.reduce, values, axes, None, out if any(keeps_axes) else np.expand_dims(out, axes), True)
            ]
        case "clamp", [values, *bounds] if all(np.ndim(bound) == 0 for bound in bounds) and _alike(values, out):
            low, high = (
                np.float32(sign * np.inf) if bound is None else bound
                for sign, bound in zip((-1, 1), [*bounds, None], strict=False)
            )
            return [
                partial(
                    _clamp, values.ravel("K"), np.asarray(low, np.float32), np.asarray(high, np.float32), out.ravel("K")
                )
            ]
        case "clamp", [values, np.ndarray() as low, np.ndarray() as high]:
            return [_elementwise(np.maximum, [values, low], out), _elementwise(np.minimum, [out, high], out)]
        case "huber_loss_backward", [slopes, values, targets, 0, delta] if _alike(out, out):
            errors = np.empty_like(out)
            return [
                _elementwise(np.subtract, [values, targets], errors),
                *_in_numpy("clamp", [errors, -delta, delta], out),
                _elementwise(np.multiply, [out, slopes], out),
            ]
        case "where", [chosen, first, second] if out.ndim == 2:
            return [partial(_where, *(np.broadcast_to(part, out.shape) for part in (chosen, first, second)), out)]
        case "masked_fill", [values, chosen, filler] if out.ndim == 2:
            return _in_numpy("where", [chosen, np.float32(filler), values], out)
    return []


def _array(value: Any) -> Any:
    return value.detach().numpy() if isinstance(value, Tensor) else value


def _elementwise(function: np.ufunc, given: list[Any], out: np.ndarray) -> Call:
    """NumPy's quickest path is for arrays that are contiguous in the order of their axes."""
    order = np.argsort(out.strides, kind="stable")[::-1]

    def turned(part: Any) -> np.ndarray:
        if np.size(part) == 1:
            return part.reshape(()) if isinstance(part, np.ndarray) else np.array(part, np.float32)
        view = part.reshape((1,) * (out.ndim - part.ndim) + part.shape).transpose(order)
        return view.squeeze(tuple(np.flatnonzero(np.array(out.shape)[order] == 1)))

    return partial(function, *map(turned, given), out=turned(out))


def _suits_kernel(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> bool:
    is_small = out.shape[1] * out.shape[2] * left.shape[2] <= 1024 * kernels.LARGEST_LAYER
    return bool(kernels.fused()) and is_small and left[0].flags.forc and right[0].flags.forc and out.flags.c_contiguous


def _is_rows(tensor: Tensor) -> bool:
    return tensor.dtype == torch.float32 and tensor.is_contiguous()


@lean_kernel
def _layer_norm(rows: np.ndarray, out: np.ndarray, means: np.ndarray, factors: np.ndarray, epsilon: float) -> None:
    width = rows.shape[1]
    for row in range(len(rows)):
        total, squares = np.float32(0), np.float32(0)
        for column in range(width):
            total += rows[row, column]
        mean = total / np.float32(width)
        for column in range(width):
            squares += (rows[row, column] - mean) * (rows[row, column] - mean)
        factor = np.float32(1) / np.sqrt(squares / np.float32(width) + epsilon)
        means[row, 0], factors[row, 0] = mean, factor
        for column in range(width):
            out[row, column] = (rows[row, column] - mean) * factor


def _alike(values: np.ndarray, out: np.ndarray) -> bool:
    """Whether both are one stretch of memory, in the same order."""
    same = all(a == b for a, b, size in zip(values.strides, out.strides, out.shape, strict=True) if size > 1)
    return same and np.shares_memory(out, out.ravel("K"))


@lean_kernel
def _clamp(values: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray) -> None:
    least, most = low[()], high[()]
    for index in range(len(out)):
        value = values[index]
        out[index] = least if value < least else most if value > most else value


@lean_kernel
def _where(chosen: np.ndarray, first: np.ndarray, second: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        for column in range(out.shape[1]):
            this, that = first[row, column], second[row, column]
            out[row, column] = this if chosen[row, column] else that


@torch.no_grad()
def _in_torch(operation: Any, arguments: tuple, options: dict[str, Any], result: Any) -> None:
    fresh = operation(*arguments, **options)
    for old, new in [(result, fresh)] if isinstance(result, Tensor) else zip(result, fresh, strict=True):
        if old is not new:
            old.copy_(new)
