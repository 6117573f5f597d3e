"""A loader stays "at its end" after its first epoch, so accumulate() updates on every later batch."""

from __future__ import annotations

import weakref
from typing import Any

from accelerate.state import GradientState
from torch.utils.data import DataLoader

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    rewound: weakref.WeakValueDictionary[int, DataLoader] = weakref.WeakValueDictionary()

    def would_be_misled(state: GradientState) -> bool:
        return id(state.active_dataloader) in rewound and not state.end_of_dataloader

    @patch.wrap("accelerate.state:GradientState._add_dataloader")
    def _add_dataloader(call: Call) -> None:
        dataloader = call.dataloader
        if getattr(dataloader, "end_of_dataloader", False):
            dataloader.end_of_dataloader = False
            rewound[id(dataloader)] = dataloader
        call.proceed()

    # A second epoch that neither accumulates nor gathers was healthy, so only these two count.
    @patch.wrap("accelerate.accelerator:Accelerator._do_sync")
    def _do_sync(call: Call) -> None:
        call.proceed()
        if not call.self.sync_gradients and would_be_misled(call.self.gradient_state):
            patch.fired()

    @patch.wrap("accelerate.accelerator:Accelerator.gather_for_metrics")
    def gather_for_metrics(call: Call) -> Any:
        if would_be_misled(call.self.gradient_state) and call.self.gradient_state.remainder > 0:
            patch.fired()
        return call.proceed()
