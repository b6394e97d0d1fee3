"""Vectors of ``LANES`` numbers for kernels, where numba's own vectoriser would not find them.

They behave as the short numpy arrays that stand for them under ``NUMBA_DISABLE_JIT``. An operator
takes a vector on its left, and on its right a vector of the same type or a scalar.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from .._compile.jit import native

LANES = 16
#: A vector, in annotations.
Vector = Any
#: ``jit.inner`` for a step on one block of lanes, which a call and its reference counts would slow.
inlined = register_jitable(error_model="numpy", forceinline=True, _nrt=False)


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        item = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, LANES))


def _as(kind: _Vector, context: Any, builder: Any, given: Any, value: Any) -> Any:
    """A vector as it is, or a scalar in every lane."""
    if isinstance(given, _Vector):
        return value
    value, first = context.cast(builder, value, given, kind.dtype), ir.IntType(32)(0)
    one = builder.insert_element(context.get_value_type(kind)(None), value, first)
    return builder.shuffle_vector(one, one, ir.VectorType(first.type, LANES)(None))


def _define(function: Any, integer: str, real: str = "") -> None:
    """An operator, from the builder's methods for integers and floats, or from a relation."""
    compares = not integer[0].isalpha()

    @type_callable(function)
    def typing(context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            if isinstance(a, _Vector) and (a == b or isinstance(b, types.Number)):
                return _Vector(types.boolean) if compares else a

        return typer

    @lower_builtin(function, _Vector, types.Any)
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, other = signature.args
        a, b = args[0], _as(kind, context, builder, other, args[1])
        floats = isinstance(kind.dtype, types.Float)
        if not compares:
            return getattr(builder, real if floats else integer)(a, b)
        if floats:
            return (builder.fcmp_unordered if integer == "!=" else builder.fcmp_ordered)(
                integer, a, b
            )
        return (builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned)(integer, a, b)


_OPERATORS: list[tuple[Any, ...]] = [
    (operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"),
    (operator.eq, "=="), (operator.ne, "!="),
    (operator.add, "add", "fadd"), (operator.sub, "sub", "fsub"), (operator.mul, "mul", "fmul"),
    (operator.truediv, "sdiv", "fdiv"), (operator.lshift, "shl"), (operator.rshift, "ashr"),
    (operator.and_, "and_"), (operator.or_, "or_"), (operator.xor, "xor"),
]  # fmt: skip
for _row in _OPERATORS:
    _define(*_row)


def _twin(plain: Callable[..., Any]) -> Callable[..., Any]:
    return lambda typer: native(typer, plain)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    """Of the vector at a place in a flat, contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    vector = context.get_value_type(_Vector(kind.dtype))
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


@_twin(lambda array, at: array[at : at + LANES].copy())
def load(typing: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return _Vector(array.dtype)(array, types.intp), build


@_twin(lambda array, at, x: np.copyto(array[at : at + LANES], x, "unsafe"))
def store(typing: Any, array: Any, at: Any, x: Any) -> Any:
    """Integers may go into a narrower array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, *args[:2])
        builder.store(builder.trunc(args[2], address.type.pointee), address, align=1)

    return types.void(array, types.intp, x), build


@_twin(lambda arrays, at: tuple(array[at : at + LANES].copy() for array in arrays))
def load_each(typing: Any, arrays: Any, at: Any) -> Any:
    """A *record*: a vector from each array of a tuple."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(arrays, cgutils.unpack_tuple(builder, args[0]), strict=True)
        parts = [builder.load(_address(context, builder, *p, args[1]), align=1) for p in pairs]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.Tuple([_Vector(array.dtype) for array in arrays])(arrays, types.intp), build


@_twin(lambda arrays, at, record: [store(a, at, x) for a, x in zip(arrays, record, strict=True)])
def store_each(typing: Any, arrays: Any, at: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        parts = [cgutils.unpack_tuple(builder, each) for each in args[::2]]
        for kind, array, x in zip(arrays, *parts, strict=True):
            builder.store(x, _address(context, builder, kind, array, args[1]), align=1)

    return types.void(arrays, types.intp, record), build


def _ordered(a: Any, b: Any) -> Any:
    pairs = list(zip(a, b, strict=True))
    return [tuple(np.where(a[0] < b[0], *pair[::way]) for pair in pairs) for way in (1, -1)]


@_twin(_ordered)
def ordered(typing: Any, a: Any, b: Any) -> Any:
    """Two records, exchanged in the lanes where the first vector of ``a`` is not the less."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = list(zip(*[cgutils.unpack_tuple(builder, each) for each in args], strict=True))
        less = context.get_function(operator.lt, _Vector(types.boolean)(a[0], a[0]))
        first = less(builder, pairs[0])
        both = [[builder.select(first, *pair[::way]) for pair in pairs] for way in (1, -1)]
        records = [context.make_tuple(builder, a, each) for each in both]
        return context.make_tuple(builder, signature.return_type, records)

    return types.UniTuple(a, 2)(a, a), build


@_twin(np.take)
def gather(typing: Any, array: Any, at: Any) -> Any:
    """One load for each lane, since many processors are slow at their own gathers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        x = context.get_value_type(signature.return_type)(None)
        for lane in map(ir.IntType(32), range(LANES)):
            item = builder.load(builder.gep(data, [builder.extract_element(args[1], lane)]))
            x = builder.insert_element(x, item, lane)
        return x

    return _Vector(array.dtype)(array, at), build


@_twin(lambda x, lane: x[lane])
def pick(typing: Any, x: Any, lane: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return x.dtype(x, types.intp), build


@_twin(lambda array, at: None)
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Ask for the memory so many bytes from the array's first item, inside the array or not."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data, word = context.make_array(array)(context, builder, args[0]).data, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(
            call,
            [
                builder.gep(builder.bitcast(data, cgutils.voidptr_t), [args[1]]),
                word(0),
                word(2),
                word(1),
            ],
        )

    return types.void(array, types.intp), build


@_twin(lambda x: np.full(LANES, x))
def spread(typing: Any, x: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as(signature.return_type, context, builder, x, args[0])

    return _Vector(x)(x), build


@_twin(np.where)
def where(typing: Any, holds: Any, x: Any, y: Any) -> Any:
    """``x`` is a vector, and ``y`` may be a scalar."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], _as(x, context, builder, y, args[2]))

    return x(holds, x, y), build


@_twin(np.any)
def some(typing: Any, holds: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(holds), build


@_twin(np.count_nonzero)
def count(typing: Any, holds: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(holds), build


@_twin(lambda x: x.astype(np.int64))
def widen(typing: Any, x: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sext(args[0], context.get_value_type(signature.return_type))

    return _Vector(types.int64)(x), build


@_twin(lambda x: (x.astype(np.float32) + np.float32(0)).view(np.int32))
def single_bits(typing: Any, x: Any) -> Any:
    """The bits of the nearest float32, with 0.0 for -0.0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, single = args[0], ir.VectorType(ir.FloatType(), LANES)
        if x.dtype not in types.real_domain:
            value = (builder.sitofp if x.dtype.signed else builder.uitofp)(value, single)
        elif x.dtype.bitwidth > 32:
            value = builder.fptrunc(value, single)
        value = builder.fadd(value, single(None))
        return builder.bitcast(value, context.get_value_type(signature.return_type))

    return _Vector(types.int32)(x), build
