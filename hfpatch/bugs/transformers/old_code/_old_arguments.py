"""What each argument that TrainingArguments has lost means in the installed version."""

from __future__ import annotations

import dataclasses
import enum
import json
import math
import os
from pathlib import Path
from typing import Any, Callable, Mapping

import transformers
from transformers.trainer_utils import IntervalStrategy
from transformers.training_args import OptimizerNames, TrainingArguments

from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release
from hfpatch.bugs.transformers.old_code._argument_names import (
    MAY_BE_NEW,
    OF_OLD_CODE,
    OLD_ARGUMENTS,
    OLD_DEFAULTS,
    OLD_OPTIMIZER,
    is_of_old_code,
)
from hfpatch.bugs.transformers.old_code._evaluation import (
    UNASKED,
    change_strategy,
    check_unasked_evaluation,
    evaluate_in_order,
    make_with_its_evaluation,
    train_with_its_evaluation,
)
from hfpatch.bugs.transformers.old_code._mean_loss import average_over_accumulation
from hfpatch.patching.handle import Call, Patch

# Each counts only where it differs from its old default.
_RENAMED = {
    "evaluation_strategy": "eval_strategy",
    "no_cuda": "use_cpu",
    "per_gpu_train_batch_size": "per_device_train_batch_size",
    "per_gpu_eval_batch_size": "per_device_eval_batch_size",
    "include_tokens_per_second": "include_num_input_tokens_seen",
    "torchdynamo": "torch_compile_backend",
    "xpu_backend": "ddp_backend",
    "push_to_hub_token": "hub_token",
}
# Their features are gone, and no other argument stands for them.
_GONE = {"sharded_ddp": "4.35.0", "tp_size": "4.52.0", "past_index": "5.0.0", "ray_scope": "5.0.0"}  # since when
# So are these, which move no result.
_IDLE = (
    "use_ipex",
    "jit_mode_eval",
    "tpu_num_cores",
    "tpu_metrics_debug",
    "mp_parameters",
    "use_legacy_prediction_loop",
)
_ONLY_READ = ("overwrite_output_dir", "use_mps_device", "fp16_opt_level", "fp16_backend", "half_precision_backend")
_SWITCHES = "_old_switches"  # on the arguments: the value of each that was last honoured
_ALL_STEPS = 1 - 1e-12  # a warmup_steps of 1 is one step


class _NoSteps(int):
    """The `warmup_steps` beside a ratio. Old code takes any other number for steps, and copies keep only the fields."""

    ratio: float

    def __new__(cls, value: Any = 0, *, ratio: float | None = None) -> Any:
        if ratio is None:  # a search for hyperparameters gives a new value the type of the old one
            return int(value)
        steps = super().__new__(cls, 0)
        steps.ratio = ratio
        return steps

    def __deepcopy__(self, memo: object) -> _NoSteps:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (min(self.ratio, _ALL_STEPS),)  # as the installed version writes a ratio


class OldArguments:
    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._pickled_weights: Any = None
        self._log_folder = patch.wrap_later(_log_to_logging_dir)
        self._pickles = patch.wrap_later(self._save)
        self._optimizer = patch.wrap_later(_choose_old_optimizer)
        self._warmup = patch.wrap_later(_warm_up_by_ratio)
        self._as_dict = patch.wrap_later(_with_the_ratio)
        self._eval_order = patch.wrap_later(evaluate_in_order)
        self._training = patch.wrap_later(lambda call: train_with_its_evaluation(patch, call))
        self._trainer = patch.wrap_later(self._make_trainer)
        self._post_init = patch.wrap_later(check_unasked_evaluation)

    def honour(self, arguments: Any, old: Mapping[str, Any], given: Callable[[str], Any]) -> dict[str, Any]:
        """The fields to set in their place. The old names stay on the object, since old code reads them back."""
        if gone := next((name for name, value in old.items() if _is_gone(name, value)), None):
            raise TypeError(  # it begins as Python's own, from which scripts learn what to leave out
                f"{type(arguments).__name__}.__init__() got an unexpected keyword argument {gone!r}. hfpatch: "
                f"{gone}={old[gone]!r} cannot be honoured, since transformers has removed that feature. "
                + way_to_real_release(self._patch, _GONE.get(gone, "5.0.0"))
            )
        asked = {name: value for name, value in old.items() if _is_set(name, value)}
        for name in asked.keys() & _IDLE:
            self._patch.notify(f"{name} does nothing, since transformers has removed that feature")
        changes = _translate(asked, given)
        if is_old_optimizer(changes.get("optim", given("optim"))):
            changes["optim"], arguments.old_optim = "adamw_torch", OLD_OPTIMIZER
            self._optimizer.put_on(transformers.Trainer, "get_optimizer_cls_and_kwargs")
        if old or changes:
            vars(arguments)[MAY_BE_NEW] = False
            self._keep(arguments, old)
        return changes

    def honour_ignored(
        self, arguments: Any, old: Mapping[str, Any], given: Callable[[str], Any]
    ) -> dict[str, Any] | None:
        """The same for a call that runs without hfpatch. None if there is nothing to do.

        The script may have its own use for a name, so nothing is refused, and what it has set in the new way stays.
        """
        fields = TrainingArguments.__dataclass_fields__
        is_a_copy = isinstance(given("hub_strategy"), enum.Enum)  # until it has been checked, it is a text

        def is_open(name: str, value: Any) -> bool:
            if isinstance(value, dict):
                return _as_dict(given(name)).items() <= value.items()
            if name == "eval_strategy" and given(name) is IntervalStrategy(value) and is_a_copy:
                return True
            return given(name) in (None, [], getattr(fields.get(name), "default", None))

        kept = {}
        for name, value in old.items():
            if _moves_a_result(name, value) and all(is_open(*it) for it in _translate({name: value}, given).items()):
                kept[name] = value
        if not kept:
            return None
        changes = _translate(kept, given)
        if "eval_strategy" in changes:
            vars(arguments)[UNASKED] = changes["eval_strategy"]
        vars(arguments).setdefault(MAY_BE_NEW, True)
        self._keep(arguments, kept)
        return changes

    def _keep(self, arguments: Any, old: Mapping[str, Any]) -> None:
        vars(arguments).update(old, **{OF_OLD_CODE: sorted({*vars(arguments).get(OF_OLD_CODE, ()), *old})})
        if switches := {name: old[name] for name in ("evaluation_strategy", "group_by_length") if name in old}:
            vars(arguments)[_SWITCHES] = {**vars(arguments).get(_SWITCHES, {}), **switches}
        self._trainer.put_on(transformers.Trainer, "__init__")
        if old.get("warmup_ratio"):
            self._warmup.put_on(TrainingArguments, "get_warmup_steps")
            self._as_dict.put_on(TrainingArguments, "to_dict")
        if hasattr(arguments, UNASKED):
            self._post_init.put_on(TrainingArguments, "__post_init__")
            self._training.put_on(transformers.Trainer, "train")
        if old.get("group_by_length"):
            self._eval_order.put_on(transformers.Trainer, "_get_eval_sampler")
        if old.get("logging_dir"):
            from transformers.integrations import TensorBoardCallback

            self._log_folder.put_on(TensorBoardCallback, "_init_summary_writer")
        if old.get("save_safetensors") is False:
            self._pickles.put_on(transformers.Trainer, "_save")

    def _make_trainer(self, call: Call) -> None:
        arguments = call.get("args")
        self._follow_switches(arguments)
        make_with_its_evaluation(self._patch, call)
        if hasattr(arguments, OF_OLD_CODE):
            average_over_accumulation(call.self, is_certain=is_of_old_code(arguments))

    def _follow_switches(self, arguments: Any) -> None:
        """The script may have assigned to an old name since it was honoured."""
        fields = getattr(arguments, "__dict__", {})
        for name, before in fields.get(_SWITCHES, {}).items():
            now = fields.get(name, before)
            if now == before or not (now is None or _fits(name, now)):
                continue
            if name == "evaluation_strategy":
                change_strategy(arguments, before, now)
            elif arguments.train_sampling_strategy == ("group_by_length" if before else "random"):
                fields["train_sampling_strategy"] = "group_by_length" if now else "random"
            self._keep(arguments, {name: now})

    def _save(self, call: Call) -> Any:
        if getattr(call.self.args, "save_safetensors", True) is not False:
            return call.proceed()
        from hfpatch.bugs.transformers.old_code._pickled_weights import PickledWeights

        self._pickled_weights = writer = self._pickled_weights or PickledWeights(self._patch)
        return writer.save_in_trainer(call)


def is_old_optimizer(optim: object) -> bool:
    return isinstance(optim, str) and optim == OLD_OPTIMIZER and not hasattr(OptimizerNames, "ADAMW_HF")


def _is_set(name: str, value: object) -> bool:
    """A switch that is off by default may also be given as an empty text or list."""
    default = OLD_DEFAULTS[name]
    return value is not None and value != default and bool(value or default or (default is None and value is False))


def _is_gone(name: str, value: object) -> bool:
    is_apex = name.endswith("_backend") and value == "apex"
    return is_apex or (name in _GONE and _is_set(name, value) and (name, value) != ("tp_size", 1))


def _moves_a_result(name: str, value: Any) -> bool:
    if name in (*_ONLY_READ, *_IDLE) or not (_fits(name, value) and _is_set(name, value)):
        return False
    return not _is_gone(name, value) and (name != "evaluation_strategy" or value != "no")


def _fits(name: str, value: Any) -> bool:
    """Whether the old release would have taken this value."""
    if name == "warmup_ratio":
        return isinstance(value, (int, float)) and 0 <= value <= 1
    if name == "evaluation_strategy":
        return value in ("no", "steps", "epoch")
    return isinstance(value, OLD_ARGUMENTS[name][0])


def _translate(old: Mapping[str, Any], given: Callable[[str], Any]) -> dict[str, Any]:
    changes = {_RENAMED[name]: value for name, value in old.items() if name in _RENAMED}
    if "adafactor" in old:
        changes["optim"] = "adafactor"
    if "group_by_length" in old:
        changes["train_sampling_strategy"] = "group_by_length"
    if "include_inputs_for_metrics" in old:
        included = given("include_for_metrics")
        changes["include_for_metrics"] = [*(included if isinstance(included, list) else ()), "inputs"]
    if "warmup_ratio" in old:
        if not 0 <= old["warmup_ratio"] <= 1:
            raise ValueError(f"warmup_ratio must lie between 0 and 1, and is {old['warmup_ratio']}")
        changes["warmup_steps"] = given("warmup_steps") or _NoSteps(ratio=old["warmup_ratio"])
    if "push_to_hub_model_id" in old or "push_to_hub_organization" in old:
        model = old.get("push_to_hub_model_id") or Path(given("output_dir") or "trainer_output").name
        changes["hub_model_id"] = "/".join(filter(None, (old.get("push_to_hub_organization"), model)))
    if loading := {name: old[name] for name in ("dispatch_batches", "split_batches") if name in old}:
        changes["accelerator_config"] = {**_as_dict(given("accelerator_config")), **loading}
    if wrapping := {name[len("fsdp_") :]: value for name, value in old.items() if name.startswith("fsdp_")}:
        if "min_num_params" in wrapping:
            wrapping["auto_wrap_policy"] = "SIZE_BASED_WRAP"
        changes["fsdp_config"] = {**_as_dict(given("fsdp_config")), **wrapping}
    return changes


def _as_dict(config: Any) -> dict[str, Any]:
    """From any of the forms in which TrainingArguments takes one."""
    if isinstance(config, (str, os.PathLike)):
        return json.loads(config if isinstance(config, str) and config.startswith("{") else Path(config).read_bytes())
    return dict(vars(config) if dataclasses.is_dataclass(config) else config or {})


def _log_to_logging_dir(call: Call) -> Any:
    if folder := vars(call.args).get("logging_dir"):
        call.self.logging_dir = os.path.expanduser(folder)
    return call.proceed()


def _choose_old_optimizer(call: Call) -> Any:
    if getattr(call.args, "old_optim", None) != OLD_OPTIMIZER or call.args.optim != "adamw_torch":
        return call.proceed()
    from hfpatch.bugs.transformers.old_code._adamw import AdamW

    return AdamW, call.proceed()[1]


def _ratio_of(arguments: Any) -> float | None:
    """The one that is in force. The script may have set either field since."""
    steps = arguments.warmup_steps
    if isinstance(steps, _NoSteps):
        return vars(arguments).get("warmup_ratio", steps.ratio) or 0.0
    return arguments.warmup_ratio if not steps and "warmup_ratio" in vars(arguments).get(OF_OLD_CODE, ()) else None


def _warm_up_by_ratio(call: Call) -> Any:
    ratio = _ratio_of(call.self)
    return call.proceed() if ratio is None else math.ceil(call.num_training_steps * ratio)


def _with_the_ratio(call: Call) -> Any:
    fields, ratio = call.proceed(), _ratio_of(call.self)
    return {**fields, "warmup_steps": min(ratio, _ALL_STEPS)} if ratio and "warmup_steps" in fields else fields
