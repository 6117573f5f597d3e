"""Settings that the library's models now take without a word, and ignore. Each is honoured or refused."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release
from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.bugs.transformers.old_code.transformers_keeps_old_names.changed_defaults import changed_in, watch_logits
from hfpatch.patching.handle import Call, Patch

_HEAD_MASKS = ("head_mask", "decoder_head_mask", "cross_attn_head_mask")
_ABOUT_ATTENTION = ("output_attentions", *_HEAD_MASKS)
_SETTING = "_attn_implementation"


def watch(patch: Patch, module: Any) -> None:
    """`module` is modeling_utils."""

    def refusal(model: Any, setting: str) -> ValueError:
        return ValueError(
            f"hfpatch: {type(model).__name__} no longer honours {setting}, so the results would be wrong. "
            + way_to_real_release(patch, "5.0.0")
        )

    def forward(call: Call) -> Any:
        if not call.lacks(_ABOUT_ATTENTION):
            honour_attention(call, call.instance)
        return see_logits(call, call.proceed())

    def honour_attention(call: Call, model: Any) -> None:
        needs_eager = call.get("output_attentions")
        for name in _HEAD_MASKS:
            if call.get(name) is not None and _masks_a_head(call.get(name)):
                if not _takes(type(model), name):
                    raise refusal(model, name)
                needs_eager = True
        if needs_eager and lacks_fallback and model.config._attn_implementation == "sdpa":
            # It used to fall back by itself. Switching back after the call would upset other threads.
            getattr(model, "set_attn_implementation", functools.partial(setattr, model.config, _SETTING))("eager")
            patch.fired()
            patch.notify(f"{type(model).__name__} now uses eager attention, since SDPA gives no attention weights")

    def post_init(call: Call) -> Any:
        model = call.self
        if is_five and (setting := _ignored_setting(model)):
            raise refusal(model, setting)
        owner = next((each for each in type(model).__mro__ if "forward" in vars(each) and not is_foreign(each)), None)
        if owner is not None and issubclass(owner, module.PreTrainedModel):
            forwards.put_on(owner, "forward", at_once=True)
        return call.proceed()

    @functools.lru_cache(maxsize=None)
    def writer() -> Any:
        from hfpatch.bugs.transformers.old_code._pickled_weights import PickledWeights

        return PickledWeights(patch)

    def save_pretrained(call: Call) -> Any:
        if call.get("safe_serialization") is not False:
            return call.proceed()
        patch.fired()
        return writer().save_pretrained(call)

    is_five = changed_in(patch, "5.0.0")
    lacks_fallback = is_five or changed_in(patch, "4.53.0")
    forwards, see_logits = patch.wrap_later(forward), watch_logits(patch)
    if lacks_fallback or changed_in(patch, "4.46.0"):
        patch.wrap_later(post_init).put_on(module.PreTrainedModel, "post_init")
    if is_five:
        patch.wrap_later(save_pretrained).put_on(module.PreTrainedModel, "save_pretrained")


def _takes(cls: Any, name: str) -> bool:
    """The library's own forward() does."""
    own = next(vars(each)["forward"] for each in cls.__mro__ if "forward" in vars(each) and not is_foreign(each))
    return name in inspect.signature(own).parameters


def _masks_a_head(mask: Any) -> bool:
    if isinstance(mask, (list, tuple)):
        return any(_masks_a_head(each) for each in mask if each is not None)
    return bool(mask.requires_grad or (mask != 1).any())


def _ignored_setting(model: Any) -> str | None:
    settings = vars(model.config)
    layers = [each for each in model.modules() if type(each).__module__.startswith("transformers.models.")]
    attentions = [each for each in layers if type(each).__name__.endswith("SelfAttention")]
    kind = settings.get("position_embedding_type")
    if str(kind).startswith("relative_key") and not all(hasattr(each, "distance_embedding") for each in attentions):
        return f"position_embedding_type={kind!r}"
    if is_foreign(type(model)):
        return None
    is_tied = settings.get("tie_encoder_decoder") and settings.get("is_encoder_decoder")
    return "pruned_heads" if settings.get("pruned_heads") else "tie_encoder_decoder=True" if is_tied else None
