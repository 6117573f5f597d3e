"""Keeps the files that one function of a library reads with torch.load from running code.

It works below torch.load, whose warnings name their caller, and which scripts replace.
"""

from __future__ import annotations

import pickle
import tarfile
from contextvars import ContextVar
from typing import IO, TYPE_CHECKING, Any, Callable

import torch

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.context import holding

if TYPE_CHECKING:  # most loads read safetensors, and need no unpickler
    from hfpatch.patching.helpers.restricted_pickle import Policy


class _Reading:
    """One guarded call."""

    def __init__(self, policy: Policy | None) -> None:
        self.policy = policy
        self.file = ""  # empty for a buffer: torch sends tensors between processes in those
        self.refusal: Exception | None = None


class Guard:
    def __init__(self, patch: Patch, patch_id: str) -> None:
        self._patch, self._id = patch, patch_id
        self._reading: ContextVar[_Reading | None] = ContextVar(patch_id, default=None)
        has_hooks = all(hasattr(torch.serialization, name) for name in ("_is_zipfile", "_load", "_legacy_load"))
        patch.only_if(has_hooks, "torch.load is built another way")
        patch.wrap("torch.serialization:_is_zipfile")(self._is_zipfile)
        patch.wrap("torch.serialization:_is_torchscript_zip")(self._is_torchscript_zip)
        patch.wrap("torch.serialization:_load")(self._unpickle)
        patch.wrap("torch.serialization:_legacy_load")(self._unpickle)

    def weights(self, call: Call) -> Any:
        """A fix for `patch.wrap`. Where the function has weights_only, the caller may lift the restriction."""
        return self.run(call) if call.get("weights_only") is not False else call.proceed()

    def load(self, file: IO[bytes], policy: Policy) -> Any:
        """In place of pickle.load."""
        reading = self._reading.get() or _Reading(policy)
        reading.file = file.name
        return self._refusing(reading, lambda module: module.load(file))

    def run(self, call: Call, policy: Policy | None = None) -> Any:
        reading = _Reading(policy)
        try:
            with holding(self._reading, reading):
                return call.proceed()
        finally:
            if reading.refusal:  # the libraries put a vaguer error in its place, or go on without the file
                raise reading.refusal from None

    def _is_zipfile(self, call: Call) -> Any:
        """torch.load asks this first."""
        is_zip, reading = call.proceed(), self._reading.get()
        if reading:
            name = getattr(call.f, "name", None)
            reading.file = "" if name is None else str(name)
            if reading.file and not is_zip and _is_tar(call.f):
                raise self._refusal(reading, "torch's tar format")
        return is_zip

    def _is_torchscript_zip(self, call: Call) -> Any:
        is_script, reading = call.proceed(), self._reading.get()
        if is_script and reading and reading.file:
            raise self._refusal(reading, "a TorchScript program")
        return is_script

    def _unpickle(self, call: Call) -> Any:
        reading = self._reading.get()
        if not reading or not reading.file or call.pickle_module is not pickle:  # torch's restricted loader stays
            return call.proceed()
        return self._refusing(reading, lambda module: call.proceed(pickle_module=module))

    def _refusing(self, reading: _Reading, load: Callable[[Any], Any]) -> Any:
        from hfpatch.patching.helpers.restricted_pickle import Policy, Refused, pickle_module

        try:
            return load(pickle_module(reading.policy or Policy()))
        except Refused as found:
            raise self._refusal(reading, str(found)) from None

    def _refusal(self, reading: _Reading, found: str) -> Exception:
        self._patch.fired()
        reading.refusal = pickle.UnpicklingError(
            f"hfpatch: {reading.file} holds {found}, so loading it could run code."
            f" If you trust the file, set HFPATCH_DISABLE={self._id}"
        )
        return reading.refusal


def _is_tar(file: IO[bytes]) -> bool:
    """As torch decides it: only at the start. Further on, the zeros in an ordinary file would pass for one."""
    if file.tell():
        return False
    try:
        with tarfile.open(fileobj=file, mode="r:"):
            return True
    except tarfile.TarError:
        return False
    finally:
        file.seek(0)
