"""Sums, `expm1` and `log` in forms that LLVM vectorizes. The C library's calls are scalar."""

import math

import numpy as np

from tilework.core.jit import inline, inline_fast_math

_LOG_2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXPONENT_ONE = 1023 << 52
_MANTISSA_MASK = (1 << 52) - 1
_INTEGER_BIAS = 2.0**52  # Added to a small integer, it leaves that integer in the mantissa.
_INTEGER_BIAS_BITS = int(np.float64(_INTEGER_BIAS).view(np.int64))


@inline_fast_math("reassoc")
def add_unordered(total: float, term: float) -> float:
    """Add a term to a sum, in any order. Only a loop over a `range` is then vectorized."""
    return total + term


@inline_fast_math("contract")
def approximate_expm1(x: float) -> float:
    """For x >= 0. The relative error is 1e-8 at 1 and 2e-4 at 6. Beyond 20 it is merely large."""
    y = x * 0.0625
    result = y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    for _ in range(4):
        result *= 2 + result
    return result


@inline_fast_math("contract")
def approximate_log(x: float) -> float:
    """For a positive normal x, with a relative error of 2e-9."""
    bits = np.float64(x).view(np.int64) + (_EXPONENT_ONE - _SQRT_HALF_BITS)
    biased = np.int64(np.uint64(bits) >> np.uint64(52)) | _INTEGER_BIAS_BITS
    exponent = np.uint64(biased).view(np.float64) - (_INTEGER_BIAS + 1023)
    mantissa = np.uint64((bits & _MANTISSA_MASK) + _SQRT_HALF_BITS).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    t = s * s
    series = s * (2 + t * (2 / 3 + t * (2 / 5 + t * (2 / 7 + t * (2 / 9)))))
    return float(series + exponent * _LOG_2)


@inline
def approximate_sigmoid(x: float) -> float:
    power = 1 + approximate_expm1(min(abs(x), 700.0))
    return (power if x > 0 else 1.0) / (1 + power)


@inline
def approximate_softplus(x: float) -> float:
    """log(1 + exp(x))."""
    power = 1 + approximate_expm1(min(abs(x), 700.0))
    return max(x, 0.0) + approximate_log(1 + 1 / power)


@inline
def compute_binomial_deviance(successes: float, trials: float, probability: float) -> float:
    """The log-likelihood ratio of the observed fraction to `probability`, which is below it."""
    expected, failures = trials * probability, max(trials - successes, 1e-9)
    deviance = successes * approximate_log(successes / expected)
    return deviance + failures * approximate_log(failures / (trials - expected + 1e-9))
