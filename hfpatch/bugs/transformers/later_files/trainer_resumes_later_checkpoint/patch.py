"""Each step is taken only where the installed version would raise."""

from __future__ import annotations

import copy
import json
from contextvars import ContextVar
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from transformers.trainer_callback import TrainerState

from hfpatch.bugs.transformers.later_files._versions import SERIES, series
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.optimizer import fitted
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.context import holding

_resuming: ContextVar[Any] = ContextVar("resuming", default=None)  # the model, and the writer's version


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.trainer_callback:TrainerState.load_from_json")
    def load_from_json(call: Call) -> Any:
        known = signature(call.cls.__init__).parameters
        if any(each.kind is each.VAR_KEYWORD for each in known.values()):
            return call.proceed()
        entries = json.loads(Path(call.json_path).read_bytes())
        if entries.keys() <= known.keys():
            return call.proceed()
        patch.fired()
        return call.cls(**{key: value for key, value in entries.items() if key in known})

    def load_from_checkpoint(call: Call) -> Any:
        folder = Path(call.resume_from_checkpoint)
        has_only_safetensors = (folder / "model.safetensors").is_file() and not (folder / "pytorch_model.bin").is_file()
        if not has_only_safetensors or call.self.args.save_safetensors:
            return call.proceed()
        patch.fired()
        reader = copy.copy(call.self)  # it reads the format that it would write
        reader.args = copy.copy(reader.args)
        vars(reader.args)["save_safetensors"] = True
        return call.proceed(self=reader)

    if (4, 28) <= SERIES < (4, 35):
        patch.wrap("transformers.trainer:Trainer._load_from_checkpoint")(load_from_checkpoint)

    @patch.wrap("transformers.trainer:Trainer._load_optimizer_and_scheduler")
    def load_optimizer_and_scheduler(call: Call) -> Any:
        version = _version_of(Path(call.checkpoint)) if call.checkpoint else ()
        # One of its own may go back to a later one, and have that one's groups.
        if not version or (version <= SERIES and not call.self.args.weight_decay):
            return call.proceed()
        fitting.attach(getattr(call.self.optimizer, "optimizer", call.self.optimizer))
        with holding(_resuming, (call.self.model, version)):
            return call.proceed()

    def load_state_dict(call: Call) -> Any:
        resuming = _resuming.get()
        return call.proceed(state_dict=fitted(call.state_dict, call.self, *resuming)) if resuming else call.proceed()

    fitting = patch.wrap_override(torch.optim.Optimizer, "load_state_dict", load_state_dict)


def _version_of(checkpoint: Path) -> tuple[int, ...]:
    """Of the transformers that wrote it. An adapter's checkpoint has no config, so the keys of its state must tell."""
    config, state = checkpoint / "config.json", checkpoint / "trainer_state.json"
    if config.is_file():
        return series(json.loads(config.read_bytes()).get("transformers_version"))
    if not state.is_file():
        return ()
    is_later = not json.loads(state.read_bytes()).keys() <= vars(TrainerState()).keys()
    return (SERIES[0], SERIES[1] + 1) if is_later else SERIES
