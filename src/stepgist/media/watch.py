"""Lets another process see that a call into the decoder never returns."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

# Odd while a call is under way. It changes with every call.
_calls: Any = ctypes.c_uint64()


def count_calls_in(shared: Any) -> None:
    global _calls
    _calls = shared


def watched(call: Callable[..., T], *arguments: Any, **options: Any) -> T:
    _calls.value += 1
    try:
        return call(*arguments, **options)
    finally:
        _calls.value += 1
