"""from_pretrained() hands the arguments that it has lost on to the model's constructor, which refuses them."""

from __future__ import annotations

import inspect
from contextvars import ContextVar
from typing import Any

import transformers
from transformers.configuration_utils import PretrainedConfig
from transformers.modeling_utils import PreTrainedModel

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, FromPretrained
from hfpatch.bugs.transformers._old_signatures import constructor_ignores
from hfpatch.bugs.transformers.old_code._classes import takes
from hfpatch.bugs.transformers.old_code._generation_settings import OLD_GENERATION_DEFAULTS
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_QUANTIZATION = ("load_in_8bit", "load_in_4bit", "llm_int8_", "bnb_4bit_")  # how their names begin
_OTHERS = ("use_auth_token", "resume_download", "use_flash_attention_2")
# The settings that the config is asked to take, and those that nothing has taken.
_offer: ContextVar[tuple[set[str], set[str]]] = ContextVar("hfpatch_old_settings", default=(set(), set()))


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PreTrainedModel, "get_init_context"), "from_pretrained() still has the arguments")
    is_five = hasattr(PreTrainedModel, "get_expanded_tied_weights_keys")

    def is_removed(name: object) -> bool:
        if not is_five:
            return name == "use_flash_attention_2"
        return name in _OTHERS or name in OLD_GENERATION_DEFAULTS or str(name).startswith(_QUANTIZATION)

    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.OLD_ARGUMENTS)
    def from_pretrained(call: Call) -> Any:
        passed = call.arguments
        old = {str(name): value for name, value in passed.items() if is_removed(name)}
        old = {name: value for name, value in old.items() if is_lost_on(passed[0], name)}
        if not old:
            return call.proceed()
        # The config may have a use for one. That shows only when it has been read.
        reads_config = not isinstance(call.get("config"), PretrainedConfig)
        offered = {name for name in old if reads_config and name in OLD_GENERATION_DEFAULTS}
        kept = {name for name in old.keys() - offered if reads_config and _has_setting(passed[0].config_class, name)}
        old = {name: value for name, value in old.items() if name not in kept}
        unused = old.keys() - offered
        with holding(_offer, (offered, unused)):
            loaded = call.without(*unused).proceed(**_in_their_place(old, call))
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        for name in unused & OLD_GENERATION_DEFAULTS.keys():
            setattr(model.generation_config if model.can_generate() else model.config, name, old[name])
        if unused:
            patch.fired()
        return loaded

    @patch.wrap("transformers.configuration_utils:PretrainedConfig.from_dict")
    def from_dict(call: Call) -> Any:
        (offered, unused), result = _offer.get(), call.proceed()
        if offered and call.get("return_unused_kwargs"):
            for name in offered & result[1].keys():
                del result[1][name]
                unused.add(name)
        return result

    def is_lost_on(cls: Any, name: str) -> bool:
        """The constructor refuses it, or swallows it unread."""
        if name in inspect.signature(cls.__init__).parameters:
            return False
        if patch.written_before("transformers", "5.0.0"):
            return True
        # The library itself hands a swallowed setting to the generation config.
        return not takes(cls.__init__, name) if name in OLD_GENERATION_DEFAULTS else constructor_ignores(cls, name)


def _has_setting(config: Any, name: str) -> bool:
    constructors = (vars(each)["__init__"] for each in getattr(config, "__mro__", ()) if "__init__" in vars(each))
    return hasattr(config, name) or any(name in inspect.signature(each).parameters for each in constructors)


def _in_their_place(old: dict[str, Any], call: Call) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if old.get("use_auth_token") not in (None, True) and call.get("token") is None:
        changes["token"] = old["use_auth_token"]
    if old.get("use_flash_attention_2"):
        changes["attn_implementation"] = "flash_attention_2"
    # Beside a quantization_config, as qlora passes them, the config decided.
    if (old.get("load_in_8bit") or old.get("load_in_4bit")) and call.get("quantization_config") is None:
        options = {name: value for name, value in old.items() if name.startswith(_QUANTIZATION)}
        options = {name.replace("load_in_8bit_", "llm_int8_"): value for name, value in options.items()}
        changes["quantization_config"] = transformers.BitsAndBytesConfig(**options)
    return changes
