"""Run kernels as plain Python with Numba's scalar semantics, for debuggers and line coverage.

NumPy's scalars differ from Numba's: `uint32` arithmetic overflows at 32 bits, `uint64 + int64` is a
float, and an out-of-range store raises. So a kernel's arguments and globals are converted, and it
loads only `int`, `bool`, `UInt64` and `Float64`.

Unlike compiled code, an index out of bounds raises, as does a division by zero with no `Float64`
operand, and `int64` arithmetic wraps only when its result is cast or stored.
"""

import builtins
import functools
import math
from collections.abc import Callable, Iterator
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

_SIGN_BIT = 2**63
_WORD_MASK = 2**64 - 1


def interpret_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `interpret_subroutine`, and convert the arguments that a Python caller passes."""
    interpreted = interpret_subroutine(function)

    @functools.wraps(function)
    def call_kernel(*args: Any, **kwargs: Any) -> Any:
        converted_kwargs = {name: _convert_value(value) for name, value in kwargs.items()}
        return interpreted(*map(_convert_value, args), **converted_kwargs)

    return call_kernel


def interpret_subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function with the same code, which reads its globals through `_KernelGlobals`."""
    kernel_globals = _KernelGlobals(function.__globals__)
    return FunctionType(function.__code__, kernel_globals, argdefs=function.__defaults__)


class UInt64(int):
    """Wraps modulo 2**64. As in Numba, an operation with a signed operand has a signed result."""

    __slots__ = ()

    def __invert__(self) -> int:
        return UInt64(int(self) ^ _WORD_MASK)

    def __neg__(self) -> int:
        return _cast_to_uint64(-int(self))

    def __lshift__(self, shift: int) -> int:
        return _cast_to_uint64(int(self) << int(shift))

    def __rshift__(self, shift: int) -> int:
        return UInt64(int(self) >> int(shift))

    def view(self, float64: object) -> float:
        return Float64(np.uint64(int(self)).view(np.float64))


class Float64(float):
    """Division by zero gives infinity or NaN, as in IEEE 754."""

    __slots__ = ()

    def __truediv__(self, divisor: float) -> float:
        return _divide_floats(self, divisor)

    def __rtruediv__(self, dividend: float) -> float:
        return _divide_floats(dividend, self)

    def view(self, int64: object) -> int:
        return int(np.float64(self).view(np.int64))


def _divide_floats(dividend: float, divisor: float) -> float:
    if divisor:
        return Float64(float(dividend) / float(divisor))
    return Float64(dividend * math.copysign(math.inf, divisor))


def _cast_to_uint64(value: Any) -> int:
    return UInt64(int(value) & _WORD_MASK)


def _cast_to_int64(value: Any) -> int:
    return ((int(value) + _SIGN_BIT) & _WORD_MASK) - _SIGN_BIT


def _build_uint64_operator(name: str) -> Callable[[int, Any], Any]:
    """Return the method `name` of `int`, with its result wrapped to 64 bits."""
    int_method = getattr(int, name)

    def apply_operator(self: int, other: Any) -> Any:
        result = int_method(self, other)
        if result is NotImplemented:  # `other` is a float.
            return result
        return UInt64(result & _WORD_MASK) if type(other) is UInt64 else _cast_to_int64(result)

    return apply_operator


def _build_float64_operator(name: str) -> Callable[[float, Any], float]:
    """Return the method `name` of `float`, with a `Float64` result."""
    float_method = getattr(float, name)
    return lambda self, other: Float64(float_method(self, other))


for _prefix in "__", "__r":
    for _name in "add__", "sub__", "mul__", "floordiv__", "mod__", "and__", "or__", "xor__":
        setattr(UInt64, _prefix + _name, _build_uint64_operator(_prefix + _name))
    for _name in "add__", "sub__", "mul__":
        setattr(Float64, _prefix + _name, _build_float64_operator(_prefix + _name))


class _Array:
    """A NumPy array whose elements are converted when loaded, and wrap around when stored."""

    __slots__ = ("_data",)

    def __init__(self, data: Any) -> None:
        object.__setattr__(self, "_data", data)

    def __getitem__(self, index: Any) -> Any:
        return _convert_value(self._data[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        try:
            self._data[index] = value._data if isinstance(value, _Array) else value
        except OverflowError:
            self._data[index] = np.uint64(int(value) & _WORD_MASK).astype(self._data[index].dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._data, name)

    def __iter__(self) -> Iterator[Any]:
        return map(_convert_value, self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __repr__(self) -> str:
        return repr(self._data)


class _Record(_Array):
    """A view of one element of a structured array. Its fields are attributes."""

    __slots__ = ()
    __getattr__ = _Array.__getitem__
    __setattr__ = _Array.__setitem__


_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    **{np.dtype(code).type: int for code in np.typecodes["AllInteger"]},
    **{np.dtype(code).type: UInt64 for code in "LQ" if np.dtype(code).itemsize == 8},
    np.bool_: bool,
    float: Float64,
    np.float32: Float64,
    np.float64: Float64,
    np.ndarray: _Array,
    np.record: _Record,
    np.void: _Record,
}

# The part of NumPy that kernels may use. Numba calls the C library's `log`, as `math` does.
_KERNEL_NUMPY = SimpleNamespace(
    float32=Float64,
    exp=math.exp,
    float64=Float64,
    inf=math.inf,
    int64=_cast_to_int64,
    log=math.log,
    maximum=max,
    minimum=min,
    uint32=lambda value: int(value) & 0xFFFFFFFF,
    uint64=_cast_to_uint64,
)


def _convert_value(value: Any) -> Any:
    """Return `value` as a kernel sees it. Tuples and NamedTuples are converted recursively."""
    if convert := _CONVERTERS.get(type(value)):
        return convert(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_convert_value, value))
    return _KERNEL_NUMPY if value is np else value


class _KernelGlobals(dict[str, Any]):
    """A module's globals, each converted at its first use and constant after that, as in Numba."""

    def __init__(self, module_globals: dict[str, Any]) -> None:
        super().__init__(__name__=module_globals["__name__"])
        self._module_globals = module_globals

    def __missing__(self, name: str) -> Any:
        scope = self._module_globals if name in self._module_globals else vars(builtins)
        self[name] = _convert_value(scope[name])
        return self[name]
