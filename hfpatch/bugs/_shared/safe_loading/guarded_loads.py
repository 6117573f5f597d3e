"""Keeps the files that one function of a library reads with torch.load from running code.

It works below torch.load, whose warnings name their caller, and which scripts replace.
"""

from __future__ import annotations

import pickle
import sys
from contextvars import ContextVar
from typing import IO, TYPE_CHECKING, Any, Callable

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

if TYPE_CHECKING:  # most loads read safetensors, and need no unpickler
    from hfpatch.bugs._shared.safe_loading.restricted_pickle import Policy


class _Reading:
    """One guarded call."""

    def __init__(self, patch_id: str, policy: Policy | None, only: str = "") -> None:
        self.patch_id, self.policy, self.only = patch_id, policy, only
        self.file = ""  # empty for a buffer: torch sends tensors between processes in those
        self.refusal: Exception | None = None


_innermost: ContextVar[_Reading | None] = ContextVar("reading", default=None)


class Guard:
    def __init__(self, patch: Patch, wrap: Callable[[str], Any] | None = None) -> None:
        """`wrap` stands for `patch.wrap`, where torch may not be imported yet."""
        self._patch, self._id = patch, patch.id
        module, wrap = sys.modules.get("torch.serialization"), wrap or patch.wrap
        has_hooks = all(hasattr(module, name) for name in ("_is_zipfile", "_load", "_legacy_load"))
        patch.only_if(module is None or has_hooks, "torch.load is built another way")
        wrap("torch.serialization:_is_zipfile")(self._is_zipfile)
        wrap("torch.serialization:_is_torchscript_zip")(self._is_torchscript_zip)
        wrap("torch.serialization:_load")(self._unpickle)
        wrap("torch.serialization:_legacy_load")(self._unpickle)

    def weights(self, call: Call) -> Any:
        """A fix for `patch.wrap`. Where the function has weights_only, the caller may lift the restriction."""
        return self.run(call) if call.get("weights_only") is not False else call.proceed()

    def load(self, file: IO[bytes], policy: Policy) -> Any:
        """In place of pickle.load."""
        reading = self._reading or _Reading(self._id, policy)
        reading.file = file.name
        return self._refusing(reading, lambda module: module.load(file))

    def run(self, call: Call, policy: Policy | None = None, only: str = "") -> Any:
        """With `only`, a file whose path lacks that text is the job's own affair."""
        reading = _Reading(self._id, policy, only)
        try:
            with holding(_innermost, reading):
                return call.proceed()
        finally:
            if reading.refusal:  # the libraries put a vaguer error in its place, or go on without the file
                raise reading.refusal from None

    @property
    def _reading(self) -> _Reading | None:
        reading = _innermost.get()
        return reading if reading and reading.patch_id == self._id else None

    def _is_zipfile(self, call: Call) -> Any:
        """torch.load asks this first."""
        is_zip, reading = call.proceed(), self._reading
        if reading:
            unnamed = "a part of the checkpoint" if reading.policy and reading.policy.reads_buffers else ""
            name = str(getattr(call.f, "name", None) or unnamed)
            reading.file = name if reading.only in name else ""
            if reading.file and not is_zip and _is_tar(call.f):
                raise self._refusal(reading, "torch's tar format")
        return is_zip

    def _is_torchscript_zip(self, call: Call) -> Any:
        is_script, reading = call.proceed(), self._reading
        if is_script and reading and reading.file:
            raise self._refusal(reading, "a TorchScript program")
        return is_script

    def _unpickle(self, call: Call) -> Any:
        reading = self._reading
        if not reading or not reading.file or call.pickle_module is not pickle:  # torch's restricted loader stays
            return call.proceed()
        return self._refusing(reading, lambda module: call.proceed(pickle_module=module))

    def _refusing(self, reading: _Reading, load: Callable[[Any], Any]) -> Any:
        from hfpatch.bugs._shared.safe_loading.restricted_pickle import Policy, Refused, pickle_module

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
    import tarfile

    if file.tell():
        return False
    try:
        with tarfile.open(fileobj=file, mode="r:"):
            return True
    except tarfile.TarError:
        return False
    finally:
        file.seek(0)
