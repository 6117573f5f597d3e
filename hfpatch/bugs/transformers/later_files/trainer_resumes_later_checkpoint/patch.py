"""A run goes on from a later checkpoint as it would on that version. Its own checkpoints have this version's form."""

from __future__ import annotations

import copy
import json
from contextvars import ContextVar
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import Role, after_checkpoint, around_attempts, resumes
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.checkpoint import NOTE, Checkpoint
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.optimizer import (
    Groups,
    arrange,
    groups_of,
    load_fitted,
)
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.order import keep_order
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.weights import load_weights
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_resuming: ContextVar[Any] = ContextVar("resuming", default=None)  # the model and the checkpoint
_takes_adamw_of_torch: ContextVar[bool] = ContextVar("takes_adamw_of_torch", default=False)


def apply(patch: Patch) -> None:
    as_built: WeakMap[Any, Groups] = WeakMap()  # by an optimizer that has other groups now
    restored: WeakMap[Trainer, list[tuple[Any, list[str]]]] = WeakMap()  # callbacks, and their attributes

    @patch.wrap("transformers.trainer_callback:TrainerState.load_from_json", stage=Nesting.INNERMOST)
    def load_from_json(call: Call) -> Any:
        known = signature(call.cls.__init__).parameters
        if any(each.kind is each.VAR_KEYWORD for each in known.values()):
            return call.proceed()
        entries = json.loads(Path(call.json_path).read_bytes())
        if entries.keys() <= known.keys():
            return call.proceed()
        patch.fired()
        return call.cls(**{key: value for key, value in entries.items() if key in known})

    @patch.wrap("transformers.trainer:Trainer._load_from_checkpoint")
    def load_from_checkpoint(call: Call) -> Any:
        return load_weights(patch, call, Checkpoint(call.resume_from_checkpoint))

    @patch.wrap("transformers.trainer:Trainer._load_best_model")
    def load_best_model(call: Call) -> Any:
        return load_weights(patch, call, Checkpoint(call.self.state.best_model_checkpoint))

    def attempt(call: Call) -> Any:
        checkpoint = Checkpoint(call.resume_from_checkpoint) if call.resume_from_checkpoint else None
        restored[call.self] = _restore_callbacks(call.self, checkpoint) if checkpoint else []
        with holding(_takes_adamw_of_torch, bool(RELEASE < (4, 32) and checkpoint and checkpoint.has_adamw_of_torch)):
            return call.proceed()

    def get_optimizer_cls_and_kwargs(call: Call) -> Any:
        if not _takes_adamw_of_torch.get() or call.args.optim != "adamw_hf":
            return call.proceed()
        patch.fired()
        args = copy.copy(call.args)
        vars(args)["optim"] = type(args.optim)("adamw_torch")
        return call.proceed(args=args)

    @patch.wrap("transformers.trainer:Trainer._load_optimizer_and_scheduler")
    def load_optimizer_and_scheduler(call: Call) -> Any:
        checkpoint = Checkpoint(call.checkpoint) if call.checkpoint else None
        # One of its own may go back to a later one, and have that one's groups.
        if checkpoint is None or (checkpoint.version <= RELEASE and not call.self.args.weight_decay):
            return call.proceed()
        fitting.attach(_optimizer_of(call.self))
        with holding(_resuming, (call.self.model, checkpoint)):
            return call.proceed()

    def load_state_dict(call: Call) -> Any:
        if _resuming.get() is None:
            return call.proceed()
        built = as_built.pop(call.self, None) or groups_of(call.self)
        result = load_fitted(call, built, *_resuming.get())
        if list(map(len, built)) != list(map(len, groups_of(call.self))):
            as_built[call.self] = built
        return result

    @patch.wrap("transformers.trainer:Trainer._save_checkpoint")
    def save_checkpoint(call: Call) -> Any:
        optimizer = _optimizer_of(call.self)
        if optimizer not in as_built:
            return call.proceed()
        groups = groups_of(optimizer)
        arrange(optimizer, as_built[optimizer])
        try:
            return call.proceed()
        finally:
            arrange(optimizer, groups)

    def leave_note(trainer: Trainer, folder: str) -> None:
        states: dict[str, list[Any]] = {}
        for callback, names in restored.get(trainer, ()):
            attributes = {name: getattr(callback, name) for name in names}
            states.setdefault(type(callback).__name__, []).append({"attributes": attributes})
        is_regrouped = _optimizer_of(trainer) in as_built
        entries = {"seed": seed_of(trainer), "regrouped": is_regrouped or None, "stateful_callbacks": states or None}
        note, file = {key: each for key, each in entries.items() if each is not None}, Path(folder, NOTE)
        if not trainer.is_local_process_zero() or not file.parent.is_dir():
            return
        if note:
            file.write_text(json.dumps(note, indent=2, default=float) + "\n")
        else:  # an earlier run may have left one in this folder
            file.unlink(missing_ok=True)

    fitting = patch.wrap_override(torch.optim.Optimizer, "load_state_dict", load_state_dict)
    seed_of = keep_order(patch) if RELEASE < (4, 46) else lambda trainer: None
    after_checkpoint(patch, leave_note)
    if RELEASE < (4, 41):
        around_attempts(patch, Role.OBSERVER, attempt, resumes)
    if RELEASE < (4, 32):
        patch.wrap("transformers.trainer:Trainer.get_optimizer_cls_and_kwargs")(get_optimizer_cls_and_kwargs)


def _optimizer_of(trainer: Trainer) -> Any:
    """Without accelerate's wrapper."""
    return getattr(trainer.optimizer, "optimizer", trainer.optimizer)


def _restore_callbacks(trainer: Trainer, checkpoint: Checkpoint) -> list[tuple[Any, list[str]]]:
    """What they have counted, such as the evaluations without progress. Their settings stay the script's."""
    found = []
    for name, states in ({**checkpoint.state, **checkpoint.note}.get("stateful_callbacks") or {}).items():
        callbacks = [each for each in trainer.callback_handler.callbacks if type(each).__name__ == name]
        for callback, state in zip(callbacks, states[-len(callbacks) :] if isinstance(states, list) else [states]):
            attributes = {key: each for key, each in state.get("attributes", {}).items() if key in vars(callback)}
            vars(callback).update(attributes)
            found.append((callback, list(attributes)))
    return found
