"""How kernels are compiled, and the machine instructions that numba does not offer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gsjepa.compiled import cached_kernels, njit

Pointer = Any  # indexed like an array, with no bounds and no wrap-around

# Kernels allocate nothing, so they can do without reference counts, which threads would fight over.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_HERE = Path(__file__).parent
_SOURCES = [*_HERE.glob("[!.]*.py"), _HERE.parent / "cloud.py", _HERE.parent / "strokes.py"]

kernel = cached_kernels(_SOURCES, **_OPTIONS)
inlined: Callable[..., Any] = njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
instruction: Callable[..., Any] = intrinsic

INT32 = ir.IntType(32)


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emits a call to one of LLVM's own functions."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@instruction
def pointer(_: Any, array: Any) -> Any:
    """To the first item of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), emit


@instruction
def ahead(_: Any, start: Any, items: Any) -> Any:
    """A pointer so many items further on."""
    return start(start, types.int64), lambda context, builder, _, values: builder.gep(values[0], values[1:])


@instruction
def scratch(_: Any, length: Any, kind: Any) -> Any:
    """Unwritten room on the stack for a constant number of items."""
    if not isinstance(length, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        with builder.goto_entry_block():
            room = builder.alloca(ir.ArrayType(item, length.literal_value))
        room.align = 64
        return builder.bitcast(room, item.as_pointer())

    return types.CPointer(kind.dtype)(length, kind), emit


@instruction
def prefetch(_: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(values[0], cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(3), INT32(1))

    return types.void(place), emit


@instruction
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


def _reinterpretation(source: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(target))

    return instruction(lambda _, value: (target(source), emit))


float_to_bits = _reinterpretation(types.float32, types.int32)
bits_to_float = _reinterpretation(types.int32, types.float32)
