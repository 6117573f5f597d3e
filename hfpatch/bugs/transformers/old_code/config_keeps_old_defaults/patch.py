"""transformers 5 has taken many attributes off the base class of configs, and loads and saves in other ways."""

from __future__ import annotations

import copy
import dataclasses
import functools
from typing import Any

import torch
from transformers import configuration_utils, modeling_rope_utils
from transformers.configuration_utils import PretrainedConfig

from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code._generation_settings import OLD_GENERATION_DEFAULTS
from hfpatch.patching.changes import Change
from hfpatch.patching.handle import Call, Patch

_CONFIG = "transformers.configuration_utils:PreTrainedConfig"
_BESIDE_SCALING = ("rope_theta", "partial_rotary_factor")
# Where the library asks a config for one of these, it has the same default.
_FOR_ALL: dict[str, Any] = {
    **dict.fromkeys(("prefix", "task_specific_params", "finetuning_task")),
    **dict.fromkeys(("torchscript", "tie_encoder_decoder", "use_bfloat16", "tf_legacy_loss"), False),
    "pruned_heads": {},
    **OLD_GENERATION_DEFAULTS,
}
_FOR_OWN_CLASSES: dict[str, Any] = {
    **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "sep_token_id", "decoder_start_token_id")),
    **dict.fromkeys(("tokenizer_class", "cross_attention_hidden_size")),
    "is_decoder": False,
    "add_cross_attention": False,
    "tie_word_embeddings": True,
}
_OLD_NAMES = {"rope_theta", *_FOR_ALL, *_FOR_OWN_CLASSES}


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PretrainedConfig, "_get_generation_parameters"), "configs still have the attributes")

    def missing_attribute(config: Any, name: str) -> Any:
        cls = type(config)
        if name in _OLD_NAMES:  # the library asks for other names at each token
            rope = vars(config).get("rope_parameters")
            if name == "rope_theta" and isinstance(rope, dict) and name in rope:
                return rope[name]
            defaults = {**_FOR_ALL, **_FOR_OWN_CLASSES} if is_foreign(cls) else _FOR_ALL
            if name in defaults and name not in vars(config) and not hasattr(cls, name):
                patch.fired()
                return copy.copy(defaults[name])
        if hasattr(cls, name):
            return config.__getattribute__(name)  # for the error that has led here
        raise AttributeError(f"'{cls.__name__}' object has no attribute '{name}'")

    patch.add(f"{_CONFIG}.__getattr__", missing_attribute)

    @patch.wrap(f"{_CONFIG}._get_generation_parameters")
    def set_by_the_user(call: Call) -> Any:
        return {name: value for name, value in call.proceed().items() if name in vars(call.self)}

    # The constructor drops them. Scripts read them, and so does a model's own code, as ChatGLM reads max_length.
    @patch.wrap(f"{_CONFIG}.{'__post_init__' if hasattr(PretrainedConfig, '__post_init__') else '__init__'}")
    def init(call: Call) -> None:
        config, given = call.instance, call.arguments
        call.proceed()
        for name in given.keys() & {*OLD_GENERATION_DEFAULTS, *["use_cache"] * is_foreign(type(config))}:
            if given[name] != OLD_GENERATION_DEFAULTS.get(str(name)):
                vars(config).setdefault(str(name), given[name])

    if hasattr(configuration_utils, "dataclass"):
        patch.replace("transformers.configuration_utils:dataclass", _dataclass)

    patch.replace(f"{_CONFIG}.rope_scaling", property(_rope_scaling, _set_rope_scaling))
    if "default" not in modeling_rope_utils.ROPE_INIT_FUNCTIONS:
        patch.changes.append(_DefaultRope("transformers.modeling_rope_utils:_compute_default_rope_parameters", _rope))


def _dataclass(cls: Any = None, /, **options: Any) -> Any:
    """Every config class is now made a dataclass, which refuses an annotated default such as `options: dict = {}`."""
    if cls is None or not is_foreign(cls):
        return dataclasses.dataclass(cls, **options)
    mutable = {name: each for name, each in vars(cls).items() if isinstance(each, (dict, list, set))}
    mutable = {name: mutable[name] for name in mutable.keys() & getattr(cls, "__annotations__", {}).keys()}
    for name, value in mutable.items():
        setattr(cls, name, dataclasses.field(default_factory=functools.partial(copy.deepcopy, value)))
    dataclasses.dataclass(cls, **options)
    for name, value in mutable.items():
        setattr(cls, name, value)
    return cls


def _rope_scaling(config: Any) -> Any:
    """It now stands for rope_parameters, which is never None. The library's models read that by its own name."""
    rope = config.rope_parameters
    kind = rope.get("rope_type", rope.get("type")) if isinstance(rope, dict) else None
    if kind is None:
        return rope
    scaling = {name: value for name, value in rope.items() if name not in _BESIDE_SCALING}
    if kind == "default" and scaling.keys() <= {"rope_type", "type"}:
        return None
    return {
        "type": kind,
        **{name: value for name, value in scaling.items() if name != "rope_type" or "type" not in rope},
    }


def _set_rope_scaling(config: Any, scaling: Any) -> None:
    before = vars(config).get("rope_parameters") or {}
    kept = {name: before[name] for name in _BESIDE_SCALING if name in before}
    config.rope_parameters = {**kept, **(scaling or {})} if kept else scaling
    if kept:
        config.standardize_rope_params()


def _rope(config: Any, device: Any = None, seq_len: Any = None, **unused: Any) -> tuple[torch.Tensor, float]:
    rope = getattr(config, "rope_parameters", None) or {}
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    size = int(size * rope.get("partial_rotary_factor", getattr(config, "partial_rotary_factor", 1.0)))
    return 1.0 / config.rope_theta ** (torch.arange(0, size, 2, device=device).float() / size), 1.0


class _DefaultRope(Change):
    """The function, and its row in the table. The library asks the table only for the other kinds."""

    def install(self) -> None:
        super().install()
        modeling_rope_utils.ROPE_INIT_FUNCTIONS["default"] = self.installed

    def remove(self) -> None:
        super().remove()
        if modeling_rope_utils.ROPE_INIT_FUNCTIONS.get("default") is self.installed:
            del modeling_rope_utils.ROPE_INIT_FUNCTIONS["default"]
