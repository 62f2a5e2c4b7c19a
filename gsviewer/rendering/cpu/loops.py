"""Two kinds of `for` loop for kernels: over the jobs of a shared queue, and over the set bits of a word."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from gsviewer.rendering.cpu.machine import instruction


class _Loop(types.SimpleIteratorType):
    def __init__(self, name: str) -> None:
        super().__init__(name, types.int64)


_JOBS, _BITS = _Loop("gsviewer.jobs"), _Loop("gsviewer.bits")


@register_model(_Loop)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Loop) -> None:
        super().__init__(manager, kind, manager.lookup(types.int64).get_value_type().as_pointer())


@instruction
def claimed(_: Any, queue: Any) -> Any:
    """The jobs that this thread takes before another does. `queue` holds the next job and their number."""
    return _JOBS(queue), lambda context, builder, _, v: context.make_array(queue)(context, builder, v[0]).data


@instruction
def set_bits(_: Any, word: Any) -> Any:
    """Their positions, from the lowest."""
    return _BITS(types.int64), lambda context, builder, _, v: cgutils.alloca_once_value(builder, v[0])


@lower_builtin("iternext", _Loop)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    state, one = values[0], context.get_constant(types.int64, 1)
    if signature.args[0] == _JOBS:
        item = builder.atomic_rmw("add", state, one, "monotonic")
        result.set_valid(builder.icmp_signed("<", item, builder.load(builder.gep(state, [one]))))
    else:
        word = builder.load(state)
        item = builder.cttz(word, cgutils.false_bit)
        builder.store(builder.and_(word, builder.sub(word, one)), state)
        result.set_valid(cgutils.is_not_null(builder, word))
    result.yield_(item)
