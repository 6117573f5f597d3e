"""from_pretrained() hands the arguments that it has lost on to the model's constructor, which refuses them."""

from __future__ import annotations

import inspect
from typing import Any

import transformers
from transformers.modeling_utils import PreTrainedModel

from hfpatch.bugs.transformers.old_code._classes import takes
from hfpatch.bugs.transformers.old_code._generation_settings import OLD_GENERATION_DEFAULTS
from hfpatch.patching.handle import OUTERMOST, Call, Patch

_QUANTIZATION = ("load_in_8bit", "load_in_4bit", "llm_int8_", "bnb_4bit_")  # how their names begin
_OTHERS = ("use_auth_token", "resume_download", "use_flash_attention_2")


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PreTrainedModel, "get_init_context"), "from_pretrained() still has the arguments")
    is_five = hasattr(PreTrainedModel, "get_expanded_tied_weights_keys")

    def is_removed(name: object) -> bool:
        if not is_five:
            return name == "use_flash_attention_2"
        return name in _OTHERS or name in OLD_GENERATION_DEFAULTS or str(name).startswith(_QUANTIZATION)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.from_pretrained", rank=OUTERMOST)
    def from_pretrained(call: Call) -> Any:
        passed = call.arguments
        old = {str(name): value for name, value in passed.items() if is_removed(name)}
        old = {name: value for name, value in old.items() if is_refused(passed[0], name)}
        if not old:
            return call.proceed()
        patch.fired()
        loaded = call.without(*old).proceed(**_in_their_place(old, call))
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        for name in old.keys() & OLD_GENERATION_DEFAULTS.keys():
            setattr(model.generation_config if model.can_generate() else model.config, name, old[name])
        return loaded

    def is_refused(cls: Any, name: str) -> bool:
        """A constructor that takes anything swallows it. That is a bug only if the code is known to be old."""
        config = cls.config_class
        if name in inspect.signature(cls.__init__).parameters or (config and _has_setting(config, name)):
            return False
        return not takes(cls.__init__, name) or patch.written_before("transformers", "5.0.0")


def _has_setting(config: type, name: str) -> bool:
    return hasattr(config, name) or name in inspect.signature(config.__init__).parameters  # type: ignore[misc]


def _in_their_place(old: dict[str, Any], call: Call) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if old.get("use_auth_token") is not None and call.get("token") is None:
        changes["token"] = old["use_auth_token"]
    if old.get("use_flash_attention_2"):
        changes["attn_implementation"] = "flash_attention_2"
    # Beside a quantization_config, as qlora passes them, the config decided.
    if (old.get("load_in_8bit") or old.get("load_in_4bit")) and call.get("quantization_config") is None:
        options = {name: value for name, value in old.items() if name.startswith(_QUANTIZATION)}
        options = {name.replace("load_in_8bit_", "llm_int8_"): value for name, value in options.items()}
        changes["quantization_config"] = transformers.BitsAndBytesConfig(**options)
    return changes
