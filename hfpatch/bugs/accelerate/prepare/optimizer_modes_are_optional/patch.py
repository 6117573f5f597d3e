"""A prepared optimizer passes train() and eval() on to optimizers that have neither, and Trainer calls them."""

from __future__ import annotations

from typing import Any

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    for mode in ("train", "eval"):

        @patch.wrap(f"accelerate.optimizer:AcceleratedOptimizer.{mode}")
        def switch(original: Original, self: Any, mode: str = mode) -> Any:
            if callable(getattr(self.optimizer, mode, None)):
                return original(self)
            # DeepSpeed keeps the user's optimizer inside its own.
            inner = getattr(getattr(self.optimizer, "optimizer", None), mode, None)
            patch.fired()
            return inner() if callable(inner) else None
