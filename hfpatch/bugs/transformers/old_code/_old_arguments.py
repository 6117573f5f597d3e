"""What each argument that TrainingArguments has lost means in the installed version."""

from __future__ import annotations

import dataclasses
import json
import os
from pathlib import Path
from typing import Any, Callable, Mapping

import transformers
from transformers.training_args import OptimizerNames

from hfpatch.bugs.transformers.old_code._argument_names import OLD_DEFAULTS, OLD_OPTIMIZER
from hfpatch.patching.handle import Call, Patch

# Each counts only where it differs from its old default.
_RENAMED = {
    "no_cuda": "use_cpu",
    "per_gpu_train_batch_size": "per_device_train_batch_size",
    "per_gpu_eval_batch_size": "per_device_eval_batch_size",
    "include_tokens_per_second": "include_num_input_tokens_seen",
    "torchdynamo": "torch_compile_backend",
    "xpu_backend": "ddp_backend",
    "push_to_hub_token": "hub_token",
}
# Their features are gone, and no other argument stands for them.
_GONE = (
    *("sharded_ddp", "use_ipex", "jit_mode_eval", "past_index", "tpu_num_cores", "tpu_metrics_debug"),
    *("mp_parameters", "use_legacy_prediction_loop", "ray_scope", "tp_size"),
)
_ALL_STEPS = 1 - 1e-12  # a warmup_steps of 1 is one step


class OldArguments:
    def __init__(self, patch: Patch) -> None:
        self._log_folder = patch.wrap_later(_log_to_logging_dir)
        self._pickles = patch.wrap_later(_save_as_pickle)
        self._optimizer = patch.wrap_later(_choose_old_optimizer)

    def honour(self, arguments: Any, old: Mapping[str, Any], given: Callable[[str], Any]) -> dict[str, Any]:
        """The fields to set in their place. The old names stay on the object, since old code reads them back."""
        changes = _translate({name: value for name, value in old.items() if _is_set(name, value)}, given)
        if old.get("evaluation_strategy") is not None:
            changes["eval_strategy"] = old["evaluation_strategy"]
        vars(arguments).update(old)
        if old.get("logging_dir"):
            from transformers.integrations import TensorBoardCallback

            self._log_folder.put_on(TensorBoardCallback, "_init_summary_writer")
        if old.get("save_safetensors") is False:
            self._pickles.put_on(transformers.Trainer, "_save")
        if is_old_optimizer(changes.get("optim", given("optim"))):
            changes["optim"], arguments.old_optim = "adamw_torch", OLD_OPTIMIZER
            self._optimizer.put_on(transformers.Trainer, "get_optimizer_cls_and_kwargs")
        return changes


def is_old_optimizer(optim: object) -> bool:
    return isinstance(optim, str) and optim == OLD_OPTIMIZER and not hasattr(OptimizerNames, "ADAMW_HF")


def _is_set(name: str, value: object) -> bool:
    """A switch that is off by default may also be given as an empty text or list."""
    default = OLD_DEFAULTS[name]
    return value is not None and value != default and bool(value or default or (default is None and value is False))


def _translate(old: Mapping[str, Any], given: Callable[[str], Any]) -> dict[str, Any]:
    for name, value in old.items():
        if name in _GONE or (name.endswith("_backend") and value == "apex"):
            raise TypeError(
                f"hfpatch: TrainingArguments({name}={value!r}) cannot be honoured, since transformers "
                f"{transformers.__version__} has removed that feature. Leave it out, or run: hfpatch lock"
            )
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
        changes["warmup_steps"] = given("warmup_steps") or min(old["warmup_ratio"], _ALL_STEPS)
    if "push_to_hub_model_id" in old or "push_to_hub_organization" in old:
        model = old.get("push_to_hub_model_id") or Path(given("output_dir")).name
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


def _save_as_pickle(call: Call) -> Any:
    trainer = call.self
    if getattr(trainer.args, "save_safetensors", True) is not False:
        return call.proceed()
    if not trainer.args.should_save:
        return None
    import torch

    from hfpatch.bugs.transformers.old_code._pickled_weights import save_pickled

    folder = call.output_dir or trainer.args.output_dir
    save_pickled(trainer.accelerator.unwrap_model(trainer.model), folder, call.state_dict)
    processor = trainer.processing_class or getattr(trainer.data_collator, "tokenizer", None)
    if processor is not None:
        processor.save_pretrained(folder)
    return torch.save(trainer.args, os.path.join(folder, "training_args.bin"))
