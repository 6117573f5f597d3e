"""Builds on a method of nn.Module that init_empty_weights() replaces while it lasts."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Any, Callable, Iterator

from accelerate import big_modeling
from torch import nn

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.sites import Function


def on_top_of(patch: Patch, method: str, extend: Callable[[Function, Function], Function]) -> None:
    """`extend` gets accelerate's replacement and the method from before, and returns what is to be called."""

    @contextmanager
    def init_on_device(call: Call) -> Iterator[Any]:
        before = getattr(nn.Module, method)
        with call.proceed() as entered:
            # Only on top of accelerate's own swap, which it undoes together with ours.
            if getattr(nn.Module, method) is not before:
                setattr(nn.Module, method, extend(getattr(nn.Module, method), before))
            yield entered

    if hasattr(big_modeling, "init_on_device"):
        patch.wrap("accelerate.big_modeling:init_on_device")(init_on_device)
    else:
        patch.wrap("accelerate.big_modeling:init_empty_weights")(init_on_device)
