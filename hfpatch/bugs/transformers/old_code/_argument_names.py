"""The arguments that TrainingArguments has lost."""

from __future__ import annotations

from typing import Any

OLD_OPTIMIZER = "adamw_hf"
OF_OLD_CODE = "_old_names"  # on the arguments: those that were honoured
MAY_BE_NEW = "_may_be_new_code"  # on the arguments: the library would have ignored those, so they prove nothing
# Each with the type of its flag, and its default.
OLD_ARGUMENTS: dict[str, tuple[type, Any]] = {
    "adafactor": (bool, False),
    "dispatch_batches": (bool, None),
    "evaluation_strategy": (str, None),
    "fp16_backend": (str, "auto"),
    "fp16_opt_level": (str, "O1"),  # only Apex read it
    "fsdp_min_num_params": (int, 0),
    "fsdp_transformer_layer_cls_to_wrap": (str, None),
    "group_by_length": (bool, False),
    "half_precision_backend": (str, "auto"),
    "include_inputs_for_metrics": (bool, False),
    "include_tokens_per_second": (bool, False),
    "jit_mode_eval": (bool, False),
    "logging_dir": (str, None),
    "mp_parameters": (str, ""),
    "no_cuda": (bool, False),
    "overwrite_output_dir": (bool, False),  # only scripts read it
    "past_index": (int, -1),
    "per_gpu_eval_batch_size": (int, None),
    "per_gpu_train_batch_size": (int, None),
    "push_to_hub_model_id": (str, None),
    "push_to_hub_organization": (str, None),
    "push_to_hub_token": (str, None),
    "ray_scope": (str, "last"),
    "save_safetensors": (bool, True),
    "sharded_ddp": (str, ""),
    "split_batches": (bool, None),
    "torchdynamo": (str, None),
    "tp_size": (int, 0),
    "tpu_metrics_debug": (bool, False),
    "tpu_num_cores": (int, None),
    "use_ipex": (bool, False),
    "use_legacy_prediction_loop": (bool, False),
    "use_mps_device": (bool, False),  # an MPS device is now used whenever there is one
    "warmup_ratio": (float, 0.0),
    "xpu_backend": (str, None),
}
OLD_DEFAULTS = {name: default for name, (_, default) in OLD_ARGUMENTS.items()}
# Before these came, the installed version has no way to honour what replaced them.
_NEEDS = {"evaluation_strategy": "eval_strategy", "dispatch_batches": "accelerator_config"}
_NEEDS.update(split_batches="accelerator_config", include_inputs_for_metrics="include_for_metrics")


def removed_from(cls: Any) -> list[str]:
    """Those that this TrainingArguments, or subclass, does not take."""
    fields = cls.__dataclass_fields__
    return [name for name in OLD_ARGUMENTS if name not in fields and _NEEDS.get(name, "output_dir") in fields]


def is_of_old_code(arguments: Any) -> bool:
    attributes = getattr(arguments, "__dict__", {})
    return OF_OLD_CODE in attributes and not attributes.get(MAY_BE_NEW)
