"""What was prepared twice, and is registered once. A checkpoint from without hfpatch has a file for each time."""

from __future__ import annotations

import weakref
from pathlib import Path
from typing import Any

from hfpatch.bugs.accelerate._state_loading import LOAD_STATE, Resuming
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


class Duplicates:
    """load_state() matches files to objects by position, so such a checkpoint needs the duplicates back."""

    def __init__(self, patch: Patch, kind: str) -> None:
        """`kind` is "model", "optimizer" or "scheduler"."""
        # Each registered object, and those that the installed version would have registered right after it.
        self._after: WeakMap[Any, list[weakref.ref[Any]]] = WeakMap()

        @patch.wrap(LOAD_STATE, stage=Resuming.DUPLICATES)
        def load_accelerator_state(call: Call) -> Any:
            objects = self._with_duplicates(call.get(f"{kind}s"))
            has_their_files = any(Path(call.input_dir).glob(f"*{kind}_{len(objects) - 1}.*"))
            return call.proceed(**{f"{kind}s": objects}) if has_their_files else call.proceed()

        @patch.wrap("accelerate.accelerator:Accelerator.free_memory")
        def free_memory(call: Call) -> Any:
            for each in getattr(call.self, f"_{kind}s") if self._after else ():
                self._after.pop(each, None)
            return call.proceed()

    def note(self, registered: list[Any], duplicate: Any) -> None:
        self._after.setdefault(registered[-1], []).append(weakref.ref(duplicate))

    def _with_duplicates(self, registered: list[Any]) -> list[Any]:
        if not self._after:
            return registered
        found = [[each, *(duplicate() for duplicate in self._after.get(each, ()))] for each in registered]
        # A wrapper that is gone by now has the file's keys no longer: then the files are read as they come.
        return registered if any(None in group for group in found) else [each for group in found for each in group]
