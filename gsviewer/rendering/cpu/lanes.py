"""Sixteen floats at once, with Python's operators, in kernels.

They are plain LLVM vectors, which become one AVX-512, two AVX2 or four NEON registers. A number beside
lanes stands for sixteen copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from gsviewer.rendering.cpu.machine import INT32, call, instruction

WIDTH = 16
Lanes = Any

FLOATS, INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(INT32, WIDTH)
_BITS = ir.IntType(WIDTH)
_FUSE = ("contract",)


class _Vector(types.Type):
    def __init__(self, name: str, item_bits: int) -> None:
        super().__init__(name)
        self.item_bits = item_bits


LANES, _MASK = _Vector("gsviewer.lanes", 32), _Vector("gsviewer.mask", 1)


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, FLOATS if kind == LANES else ir.VectorType(ir.IntType(1), WIDTH))


def shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(INT32, len(order))(order))


def _emitter(build: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widened(value: Any, kind: Any) -> Any:
            if not isinstance(kind, types.Number):
                return value
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(FLOATS(ir.Undefined), number, INT32(0))
            return shuffle(builder, first, first, [0] * WIDTH)

        return build(builder, *map(widened, values, signature.args))

    return emit


def _operator(symbols: list[Any], operand: Any, result: Any, build: Callable[..., Any]) -> None:
    def typer(a: Any, b: Any) -> Any:
        fits = operand in (a, b) and all(kind == operand or isinstance(kind, types.Number) for kind in (a, b))
        return result if fits else None

    for symbol in symbols:
        type_callable(symbol)(lambda _: typer)
        for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
            lower_builtin(symbol, *kinds)(_emitter(build))


def _function(result: Any, build: Callable[..., Any]) -> Any:
    emit = _emitter(build)
    typers = {
        2: lambda _, a: (result(a), emit),
        3: lambda _, a, b: (result(a, b), emit),
        4: lambda _, a, b, c: (result(a, b, c), emit),
    }
    return instruction(typers[build.__code__.co_argcount])


_operator([operator.add, operator.iadd], LANES, LANES, lambda b, x, y: b.fadd(x, y, flags=_FUSE))
_operator([operator.sub, operator.isub], LANES, LANES, lambda b, x, y: b.fsub(x, y, flags=_FUSE))
_operator([operator.mul, operator.imul], LANES, LANES, lambda b, x, y: b.fmul(x, y, flags=_FUSE))
_operator([operator.truediv], LANES, LANES, lambda b, x, y: b.fdiv(x, y))
_operator([operator.lt], LANES, _MASK, lambda b, x, y: b.fcmp_ordered("<", x, y))
_operator([operator.le], LANES, _MASK, lambda b, x, y: b.fcmp_ordered("<=", x, y))
_operator([operator.gt], LANES, _MASK, lambda b, x, y: b.fcmp_ordered(">", x, y))
_operator([operator.ge], LANES, _MASK, lambda b, x, y: b.fcmp_ordered(">=", x, y))
_operator([operator.and_], _MASK, _MASK, lambda b, x, y: b.and_(x, y))


def _polynomial(builder: Any, function: Any, low: float, high: float, degree: int, x: Any) -> Any:
    """Emits the polynomial that is nearly the closest to `function` between `low` and `high`."""
    fit = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    value, *others = (FLOATS(float(c)) for c in fit.convert(kind=np.polynomial.Polynomial).coef[::-1])
    for coefficient in others:
        value = builder.fadd(builder.fmul(value, x, flags=_FUSE), coefficient, flags=_FUSE)
    return value


def _exp2(builder: Any, x: Any) -> Any:
    """Right to 1 part in 10,000 for x within 126 of zero."""
    rounder = FLOATS(1.5 * 2**23)  # adding it leaves the nearest whole number in the lowest bits
    rounded = builder.fadd(x, rounder)
    power = _polynomial(builder, np.exp2, -0.5, 0.5, 3, builder.fsub(x, builder.fsub(rounded, rounder)))
    exponent = builder.shl(builder.bitcast(rounded, INTS), INTS(23))
    return builder.bitcast(builder.add(builder.bitcast(power, INTS), exponent), FLOATS)


def _log2(builder: Any, x: Any) -> Any:
    """Right to 1e-5 for positive x."""
    bits = builder.bitcast(x, INTS)
    exponent = builder.sitofp(builder.sub(builder.lshr(bits, INTS(23)), INTS(127)), FLOATS)
    mantissa = builder.bitcast(builder.or_(builder.and_(bits, INTS(2**23 - 1)), INTS(127 << 23)), FLOATS)
    return builder.fadd(exponent, _polynomial(builder, np.log2, 1, 2, 6, mantissa))


where = _function(LANES, lambda b, mask, x, y: b.select(mask, x, y))
# Each gives y where either is NaN.
minimum = _function(LANES, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
maximum = _function(LANES, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
absolute = _function(LANES, lambda b, x: call(b, "llvm.fabs.v16f32", FLOATS, x))
negated = _function(LANES, lambda b, x: b.fneg(x))
sqrt = _function(LANES, lambda b, x: call(b, "llvm.sqrt.v16f32", FLOATS, x))
floor = _function(LANES, lambda b, x: call(b, "llvm.floor.v16f32", FLOATS, x))
exp2 = _function(LANES, _exp2)
log2 = _function(LANES, _log2)
everywhere = _function(LANES, lambda b, x: x)
anywhere = _function(types.boolean, lambda b, mask: b.icmp_unsigned("!=", b.bitcast(mask, _BITS), _BITS(0)))
as_bits = _function(types.int64, lambda b, mask: b.zext(b.bitcast(mask, _BITS), ir.IntType(64)))


def _address(builder: Any, start: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(start, FLOATS.as_pointer()), [index])


@instruction
def load(_: Any, start: Any, index: Any) -> Any:
    """The `index`th sixteen floats after a pointer."""
    return LANES(start, types.int64), lambda _, builder, __, v: builder.load(_address(builder, *v), align=4)


@instruction
def store(_: Any, start: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        # The fence keeps LLVM from making `where` into a masked store, which is many times slower on AMD.
        lanes = call(builder, "llvm.arithmetic.fence.v16f32", FLOATS, values[2])
        builder.store(lanes, _address(builder, *values[:2]), align=4)

    return types.void(start, types.int64, LANES), emit
