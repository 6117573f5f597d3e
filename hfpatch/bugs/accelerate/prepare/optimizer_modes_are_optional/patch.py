"""A prepared optimizer passes train() and eval() on to optimizers that have neither, and Trainer calls them."""

from typing import Any

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def switch(call: Call, mode: str) -> Any:
        optimizer = call.self.optimizer
        if callable(getattr(optimizer, mode, None)):
            return call.proceed()
        # DeepSpeed keeps the user's optimizer inside its own.
        inner = getattr(getattr(optimizer, "optimizer", None), mode, None)
        patch.fired()
        return inner() if callable(inner) else None

    patch.wrap("accelerate.optimizer:AcceleratedOptimizer.train")(lambda call: switch(call, "train"))
    patch.wrap("accelerate.optimizer:AcceleratedOptimizer.eval")(lambda call: switch(call, "eval"))
