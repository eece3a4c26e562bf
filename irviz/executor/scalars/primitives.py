"""The names that formulas and kernels may use, as NumPy runs them.

numba compiles the same functions, apart from the few that `kernels/intrinsics.py` gives it in another form.
"""

import math
from fractions import Fraction
from typing import Any

import ml_dtypes
import numpy as np

i8, i16, i32, i64 = np.int8, np.int16, np.int32, np.int64
u8, u16, u32, u64 = np.uint8, np.uint16, np.uint32, np.uint64
f32, f64 = np.float32, np.float64


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, chosen, otherwise)[()]
    return chosen if condition else otherwise


def i1(value: Any) -> Any:
    return (u8(value) & u8(1)) != 0


def low_bits(value: Any, width: int) -> Any:
    """Wrap to an odd width such as 48. The bits above it copy the sign."""
    return i64(u64(value) << u64(64 - width)) >> i64(64 - width)


def nearest(value: Any, fraction_bits: int, smallest_normal: float, largest: float) -> Any:
    """Round to a narrow float format, ties to even: adding a large number pushes the unwanted bits off the end."""
    magnitude = abs(f64(value))
    power = f64(min_of(max_of(magnitude, smallest_normal), largest)).view(np.uint64) & u64(0x7FF << 52)
    pusher = u64(power).view(np.float64) * 2.0 ** (52 - fraction_bits)
    rounded = (magnitude + pusher) - pusher
    return f32(np.copysign(where(rounded > largest, np.inf, rounded), f64(value)))


def nearest_f16(value: Any) -> Any:
    return nearest(value, 10, 2.0**-14, 65504.0)


def nearest_bf16(value: Any) -> Any:
    return nearest(value, 7, 2.0**-126, 255 * 2.0**120)


def f16(value: Any) -> Any:
    return np.float16(value)


def bf16(value: Any) -> Any:
    # ml_dtypes alone would round a wider value twice.
    return ml_dtypes.bfloat16(value if getattr(value, "dtype", None) == f32 else nearest_bf16(value))


def max_of(a: Any, b: Any) -> Any:
    return where(a > b, a, b)


def min_of(a: Any, b: Any) -> Any:
    return where(a < b, a, b)


def maximum(a: Any, b: Any) -> Any:
    """NaN wins, and 0.0 is above -0.0."""
    return where(a == b, where(np.signbit(b), a, b), where((a > b) | (a != a), a, b))


def minimum(a: Any, b: Any) -> Any:
    return where(a == b, where(np.signbit(a), a, b), where((a < b) | (a != a), a, b))


def divide_toward_zero(a: Any, b: Any) -> Any:
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


def remainder_toward_zero(a: Any, b: Any) -> Any:
    return where((a % b != 0) & ((a < 0) != (b < 0)), a % b - b, a % b)


def round_half_away(a: Any) -> Any:
    return where(abs(a - np.trunc(a)) == 0.5, a + np.copysign(a - np.trunc(a), a), np.rint(a))


def high_product(a: Any, b: Any) -> Any:
    """The upper half of the 128-bit product of two u64."""
    half, mask = u64(32), u64(0xFFFFFFFF)
    middle = (a >> half) * (b & mask) + ((a & mask) * (b & mask) >> half)
    return (a >> half) * (b >> half) + (middle >> half) + ((a & mask) * (b >> half) + (middle & mask) >> half)


def integer_power(base: Any, exponent: Any) -> Any:
    """A negative exponent gives 1 / base ** -exponent, rounded toward zero."""
    power, square = u64(base) * u64(0) + u64(1), u64(base)
    for bit in range(64):
        power = where(i1(u64(exponent) >> u64(bit)), power * square, power)
        square = square * square
    return where((exponent < 0) & (base != 1) & (base != -1), u64(0), power)


def bit_count(a: Any) -> Any:
    return i64(np.bitwise_count(a))


def bit_length(a: Any) -> Any:
    for shift in (1, 2, 4, 8, 16, 32):
        a = a | (a >> u64(shift))
    return bit_count(a)


def erf(a: Any) -> Any:
    return f64(np.frompyfunc(math.erf, 1, 1)(a))


def erfc(a: Any) -> Any:
    return f64(np.frompyfunc(math.erfc, 1, 1)(a))


def fma(a: Any, b: Any, c: Any) -> Any:
    """a * b + c on f64, rounded once."""
    return f64(np.frompyfunc(_exact_fma, 3, 1)(a, b, c))


def _exact_fma(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact) if exact else a * b + c
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
