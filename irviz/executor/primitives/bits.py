"""Integer arithmetic that NumPy spells otherwise, or not at all."""

import numpy as np


def as_unsigned(array: np.ndarray) -> np.ndarray:
    return array.view(f"u{array.itemsize}")


def as_signed(array: np.ndarray) -> np.ndarray:
    return array.view(f"i{array.itemsize}")


def divide_toward_zero(lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    return (lhs - np.fmod(lhs, rhs)) // rhs


def shift_left(lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    return (as_unsigned(lhs) << as_unsigned(rhs)).astype(lhs.dtype)


def shift_right_logical(lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    return (as_unsigned(lhs) >> as_unsigned(rhs)).astype(lhs.dtype)


def shift_right_arithmetic(lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    return (as_signed(lhs) >> as_signed(np.minimum(as_unsigned(rhs), 8 * lhs.itemsize - 1))).astype(lhs.dtype)


def count_ones(operand: np.ndarray) -> np.ndarray:
    return np.bitwise_count(as_unsigned(operand))


def count_leading_zeros(operand: np.ndarray) -> np.ndarray:
    smeared = as_unsigned(operand)
    for distance in (1, 2, 4, 8, 16, 32):
        smeared = smeared | (smeared >> distance)
    return np.bitwise_count(~smeared)


def total_order(operand: np.ndarray) -> np.ndarray:
    """Integers that sort as IEEE 754's totalOrder sorts these floats: -NaN < -inf < -0 < +0 < +inf < +NaN."""
    bits = as_signed(operand)
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def outside_integer_range(whole: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Which of these whole floats `dtype` cannot hold."""
    bounds = np.iinfo(dtype)
    return ~((whole >= float(bounds.min)) & (whole < float(bounds.max + 1)))
