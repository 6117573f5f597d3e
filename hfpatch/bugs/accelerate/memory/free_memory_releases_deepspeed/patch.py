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

    def let_go(engine: Any) -> None:
        if not hasattr(getattr(engine, "optimizer", None), "destroy"):
            return
        if patch.opted_in:
            release(weakref.ref(engine.optimizer))
        elif engine.zero_optimization_stage() == 3:
            patch.met()
        else:
            weakref.finalize(engine, release, weakref.ref(engine.optimizer)).atexit = False

    @patch.wrap("accelerate.accelerator:Accelerator.free_memory")
    def free_memory(call: Call) -> Any:
        # No variable may hold the engine, or the collection that follows could not take it.
        if getattr(call.self, "deepspeed_engine_wrapped", None) is not None:
            let_go(getattr(call.self.deepspeed_engine_wrapped, "engine", None))
        return call.proceed()
