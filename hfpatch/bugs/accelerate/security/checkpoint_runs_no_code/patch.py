"""accelerate reads weights and saved states with torch.load(), and no restriction that holds."""

from __future__ import annotations

import importlib
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import torch
from packaging.version import Version

from hfpatch.bugs._shared.safe_loading.allowed_in_checkpoints import RunState
from hfpatch.bugs._shared.safe_loading.guarded_loads import Guard
from hfpatch.bugs.accelerate._checkpoint_loading import LOAD_CHECKPOINT, READ_SHARD, Loading
from hfpatch.bugs.accelerate._state_loading import LOAD_STATE, Resuming
from hfpatch.patching.changes import Change
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_FSDP = (
    "accelerate.utils.fsdp_utils:load_fsdp_model",
    "accelerate.utils.fsdp_utils:load_fsdp_optimizer",
    "accelerate.utils.dataclasses:FullyShardedDataParallelPlugin.load_model",
    "accelerate.utils.dataclasses:FullyShardedDataParallelPlugin.load_optimizer",
)

_load_state: ContextVar[Call | None] = ContextVar("load_state", default=None)


def apply(patch: Patch) -> None:
    guard = Guard(patch)

    def guarded(call: Call, policy: RunState, only: str = "") -> Any:
        outer = _load_state.get()
        vouches = any(each and (each.get("load_kwargs") or {}).get("weights_only") is False for each in (call, outer))
        return call.proceed() if vouches else guard.run(call, policy, only)

    def load_engine(call: Call) -> Any:
        """The job's own calls of it are left alone."""
        return guarded(call, RunState([call.self], sharded=True)) if _load_state.get() else call.proceed()

    def load_fsdp(call: Call) -> Any:
        policy = RunState([call.get("optimizer")], sharded=True)
        for index in (*Path(call.input_dir).glob(".metadata"), *Path(call.input_dir).glob("*/.metadata")):
            importlib.import_module("torch.distributed.checkpoint")  # it reads that with pickle.load()
            with open(index, "rb") as file:
                guard.load(file, policy)
        return guarded(call, policy)

    on_deepspeed = patch.wrap_later(load_engine)

    @patch.wrap("accelerate.accelerator:Accelerator.load_state")
    def load_state(call: Call) -> Any:
        for model in call.self._models if call.self.distributed_type == "DEEPSPEED" else ():
            on_deepspeed.put_on(type(model), "load_checkpoint")
        with holding(_load_state, call):
            return call.proceed()

    @patch.wrap("accelerate.checkpointing:load_custom_state")
    def load_custom_state(call: Call) -> Any:
        return guarded(call, RunState([call.obj]), only="custom_checkpoint_")

    def load_accelerator_state(call: Call) -> Any:
        others = [*call.models, *(call.get("dataloaders") or ())]
        return guarded(call, RunState([*call.optimizers, *call.schedulers], others))

    for target in _FSDP:
        if Change(target, None).finds_target():
            patch.wrap(target)(load_fsdp)
    if Version(str(torch.__version__)) < Version("2.6.0"):  # from then on, torch restricts these by default
        patch.wrap(LOAD_STATE, stage=Resuming.GUARD)(load_accelerator_state)
        for target in (LOAD_CHECKPOINT, READ_SHARD):
            if Change(target, None).finds_target():
                patch.wrap(target, stage=Loading.GUARD)(guard.weights)
