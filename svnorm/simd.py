"""Vectors of float32 for numba kernels.

numba's own vectorizer does not keep a tile of sums in registers. A `Lanes` value is `WIDTH` floats, which
LLVM maps to the registers of whatever processor this is. Indices count floats from an array's start and
are not checked.
"""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from svnorm.arrays import Floats
from svnorm.kernel_cache import KernelCache

# Two registers on x86, so that a tile of six rows fills the pipelines and still fits.
WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16
TILE_ROWS = 6
LINE_FLOATS = 16  # in a cache line
BITS_PER_NAT = 1 / math.log(2)

Function = TypeVar("Function", bound=Callable[..., Any])

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_HALVES = ir.VectorType(ir.IntType(16), 2 * WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_EXP2_POLYNOMIAL = (0.00132186773, 0.00967170722, 0.0555089306, 0.240222379, 0.693146856, 1.0)  # fitted on -1/2 to 1/2


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the result on disk if any cache folder is writable."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
    # numba raises RuntimeError if it finds no folder to write to.
    with suppress(RuntimeError, OSError):
        compiled._cache = KernelCache(function, WIDTH)
    return cast(Function, compiled)


def padded(length: int) -> int:
    return -(-length // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> Floats:
    """Float32 zeros that start on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + LINE_FLOATS, np.float32)
    start = -memory.ctypes.data // 4 % LINE_FLOATS
    return memory[start : start + size].reshape(shape)


class LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = LanesType(f"float32x{WIDTH}")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM instructions into one that kernels can call."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unwrapped = [
                context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *unwrapped) or context.get_dummy_value()

        def typed(*given: Any) -> Any:
            kinds = [
                actual if wanted is types.Array else wanted for wanted, actual in zip(arguments, given, strict=True)
            ]
            return result(*kinds), generate

        # numba reads the number of arguments from the signature.
        by_count = [lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c)]
        return intrinsic(by_count[len(arguments) - 1])

    return define


def _call(builder: Any, name: str, result: Any, *values: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values, **flags)


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


def _integers(value: int) -> Any:
    return ir.Constant(_INTEGERS, [value] * WIDTH)


@_operation(_LANES, types.Array, types.intp)
def load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_address(builder, data, index), align=4, typ=_FLOATS)


@_operation(types.void, types.Array, types.intp, _LANES)
def store(builder: Any, data: Any, index: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, data, index), align=4)


@_operation(types.void, types.Array, types.intp)
def prefetch(builder: Any, data: Any, index: Any) -> None:
    for_reading, into_all_caches, of_data = map(ir.IntType(32), (0, 3, 1))
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    _call(builder, "prefetch.p0", ir.VoidType(), address, for_reading, into_all_caches, of_data)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_FLOATS, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _integers(0))


fill = _operation(_LANES, types.float32)(_spread)


@_operation(_LANES, types.Array, types.intp)
def broadcast(builder: Any, data: Any, index: Any) -> Any:
    """One item of an array, in every lane."""
    return _spread(builder, builder.bitcast(builder.load(builder.gep(data, [index])), ir.FloatType()))


@_operation(_LANES, _LANES, _LANES, _LANES)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"fmuladd.v{WIDTH}f32", _FLOATS, a, b, c)


def _add_products_of_pairs(builder: Any, a: Any, b: Any, sums: Any) -> Any:
    """Each lane of `a` and `b` holds two 16-bit integers, and each of `sums` one of 32. On x86 it is one step."""
    widened = ir.VectorType(ir.IntType(32), 2 * WIDTH)
    products = builder.mul(*(builder.sext(builder.bitcast(lanes, _HALVES), widened) for lanes in (a, b)))
    even, odd = (
        builder.shuffle_vector(products, products, ir.Constant(_INTEGERS, list(range(first, 2 * WIDTH, 2))))
        for first in (0, 1)
    )
    return builder.bitcast(builder.add(builder.bitcast(sums, _INTEGERS), builder.add(even, odd)), _FLOATS)


_multiply_add_pairs = _operation(_LANES, _LANES, _LANES, _LANES)(_add_products_of_pairs)


@_operation(_LANES, _LANES, _LANES, _LANES)
def add_pair_maxima(builder: Any, a: Any, b: Any, sums: Any) -> Any:
    """To each 32-bit sum it adds the larger of the lane's first 16-bit integers, and the larger of its second."""
    larger = _call(builder, f"smax.v{2 * WIDTH}i16", _HALVES, builder.bitcast(a, _HALVES), builder.bitcast(b, _HALVES))
    return _add_products_of_pairs(builder, larger, ir.Constant(_HALVES, [1] * 2 * WIDTH), sums)


@_operation(_LANES, _LANES)
def from_integers(builder: Any, lanes: Any) -> Any:
    return builder.sitofp(builder.bitcast(lanes, _INTEGERS), _FLOATS)


@_operation(_LANES, _LANES, _LANES)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """`b` where `a` is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(_LANES, _LANES, _LANES)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(_LANES, _LANES, _LANES, _LANES)
def if_below(builder: Any, a: Any, b: Any, value: Any) -> Any:
    """`value` where a < b, and 0 elsewhere."""
    return builder.select(builder.fcmp_ordered("<", a, b), value, ir.Constant(_FLOATS, None))


@_operation(types.uint64, _LANES, _LANES)
def at_least(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane where a >= b."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">=", a, b), ir.IntType(WIDTH)), ir.IntType(64))


@_operation(types.intp, types.uint64)
def lowest_bit(builder: Any, bits: Any) -> Any:
    """64 if none is set."""
    return builder.cttz(bits, cgutils.false_bit)


@_operation(types.intp, types.uint64)
def bit_count(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_operation(types.float32, _LANES)
def total(builder: Any, lanes: Any) -> Any:
    zero = ir.FloatType()(-0.0)
    return _call(builder, f"vector.reduce.fadd.v{WIDTH}f32", ir.FloatType(), zero, lanes, fastmath=("reassoc",))


@_operation(types.float32, _LANES)
def highest(builder: Any, lanes: Any) -> Any:
    return _call(builder, f"vector.reduce.fmax.v{WIDTH}f32", ir.FloatType(), lanes, fastmath=("nnan",))


@_operation(_LANES, _LANES)
def exponent(builder: Any, lanes: Any) -> Any:
    """floor(log2(x)) of positive numbers."""
    biased = builder.lshr(builder.bitcast(lanes, _INTEGERS), _integers(_MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, _integers(_EXPONENT_BIAS)), _FLOATS)


@_operation(_LANES, _LANES)
def mantissa(builder: Any, lanes: Any) -> Any:
    """x / 2 ** exponent(x)."""
    fraction = builder.and_(builder.bitcast(lanes, _INTEGERS), _integers((1 << _MANTISSA_BITS) - 1))
    return builder.bitcast(builder.or_(fraction, _integers(_EXPONENT_BIAS << _MANTISSA_BITS)), _FLOATS)


@_operation(_LANES, _LANES)
def exp2(builder: Any, x: Any) -> Any:
    """2 ** x within 3e-7 of its value, for x from -125 to 127."""

    def constant(value: float) -> Any:
        return ir.Constant(_FLOATS, [value] * WIDTH)

    # Adding this rounds x to an integer, and leaves that integer in the low bits.
    rounder = constant(1.5 * 2**_MANTISSA_BITS)
    in_order = ["nsz"]  # with no flag of their own, these sums would be reordered and cancel
    rounded = builder.fadd(x, rounder, flags=in_order)
    fraction = builder.fsub(x, builder.fsub(rounded, rounder, flags=in_order), flags=in_order)
    power = constant(_EXP2_POLYNOMIAL[0])
    for coefficient in _EXP2_POLYNOMIAL[1:]:
        power = _call(builder, f"fmuladd.v{WIDTH}f32", _FLOATS, power, fraction, constant(coefficient))
    scale = builder.shl(builder.bitcast(rounded, _INTEGERS), _integers(_MANTISSA_BITS))
    return builder.bitcast(builder.add(builder.bitcast(power, _INTEGERS), scale), _FLOATS)


def _define_operator(symbol: Any, instruction: str) -> None:
    apply = _operation(_LANES, _LANES, _LANES)(lambda builder, a, b: getattr(builder, instruction)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


for _symbol, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define_operator(_symbol, _instruction)


def _add_product(rows: Any, index: int, column: Any, sums: Any) -> Any:
    """`sums + rows[index] * column`. Only kernels call it, and they get the code for the type of `rows`."""


@overload(_add_product)
def _add_product_for(rows, index, column, sums):  # type: ignore[no-untyped-def]
    operation = _multiply_add_pairs if rows.dtype == types.int32 else multiply_add
    return lambda rows, index, column, sums: operation(broadcast(rows, index), column, sums)


@kernel
def multiply_tile(rows: Any, row: int, depth: int, panels: Any, panel: int, out: Any, at: int, stride: int) -> None:
    """The product of six rows with a panel of shape (depth, WIDTH), plus each row's entry number `depth`.

    The panel starts at index `panel`. Row `row + r` of the result goes to index `at + r * stride`. If the rows
    are int32, each item of them and of the panel is a pair of 16-bit integers, and the results are integers.
    """
    step = rows.shape[1]
    i = row * step
    a, b = broadcast(rows, i + depth), broadcast(rows, i + step + depth)
    c, d = broadcast(rows, i + 2 * step + depth), broadcast(rows, i + 3 * step + depth)
    e, f = broadcast(rows, i + 4 * step + depth), broadcast(rows, i + 5 * step + depth)
    for k in range(depth):
        column = load(panels, panel + k * WIDTH)
        a = _add_product(rows, i + k, column, a)
        b = _add_product(rows, i + step + k, column, b)
        c = _add_product(rows, i + 2 * step + k, column, c)
        d = _add_product(rows, i + 3 * step + k, column, d)
        e = _add_product(rows, i + 4 * step + k, column, e)
        f = _add_product(rows, i + 5 * step + k, column, f)
    store(out, at, a)
    store(out, at + stride, b)
    store(out, at + 2 * stride, c)
    store(out, at + 3 * stride, d)
    store(out, at + 4 * stride, e)
    store(out, at + 5 * stride, f)
