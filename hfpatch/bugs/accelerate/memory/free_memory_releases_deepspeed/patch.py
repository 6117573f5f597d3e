"""ZeRO's optimizer hangs hooks on the gradients, and so refers to itself where the garbage collector cannot see it."""

from __future__ import annotations

import weakref
from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def release(reference: weakref.ref[Any]) -> None:
        optimizer = reference()
        if optimizer is not None:
            optimizer.destroy()
            patch.acted()

    @patch.wrap("accelerate.accelerator:Accelerator.free_memory")
    def free_memory(call: Call) -> Any:
        engine: Any = getattr(getattr(call.self, "deepspeed_engine_wrapped", None), "engine", None)
        if not hasattr(getattr(engine, "optimizer", None), "destroy"):
            return call.proceed()
        if patch.opted_in:
            release(weakref.ref(engine.optimizer))
        elif engine.zero_optimization_stage() == 3:
            patch.met()
        else:
            weakref.finalize(engine, release, weakref.ref(engine.optimizer)).atexit = False
        del engine  # or the collection that follows could not take it
        return call.proceed()
