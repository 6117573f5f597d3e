"""peft adds an adapter into a weight that another layer shares, and leaves the config saying that the two are tied."""

from __future__ import annotations

from collections import Counter
from typing import Any

from peft import PeftModel
from torch import nn

from hfpatch.bugs._shared.syntax import names_in, syntax_of
from hfpatch.bugs.peft.adapters._merging import adapted_layers, around_merging, base_of
from hfpatch.bugs.peft.adapters.merged_head_is_untied.ends import (
    HIDDEN,
    are_unequal,
    ends_differ,
    head_of,
    is_a_pair,
    table_of,
)
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PeftModel, "from_pretrained"), "peft is built in another way")

    def merge(call: Call) -> Any:
        tuner, model = call.instance, call.instance.model
        if not hasattr(model, "get_output_embeddings") or _keeps_ties(tuner) or head_of(model) is None:
            return call.proceed()
        ends = {id(getattr(each, "weight", None)) for each in (head_of(model), table_of(model))}
        holders = Counter(id(each._parameters.get("weight")) for each in tuner.modules())
        adapts_an_end = any(id(base_of(each)._parameters.get("weight")) in ends for each in adapted_layers(tuner))
        is_tied_as_built = not adapts_an_end and _is_tied_as_built(tuner, ends, holders)
        for base in (base_of(each) for each in adapted_layers(tuner) if not getattr(each, "merged", True)):
            weight = base._parameters.get("weight")
            if id(weight) in ends and holders[id(weight)] > 1 and type(weight) is nn.Parameter:
                holders[id(weight)] -= 1
                base.weight = nn.Parameter(weight.detach().clone(), weight.requires_grad)
                patch.fired()
        config = _config_that_ties(model)
        was_tied = getattr(config, "tie_word_embeddings", False)
        merged = call.proceed()
        is_unloaded = merged is not None  # after merge_adapter(), training may go on
        if not (is_unloaded or adapts_an_end):
            return merged
        if was_tied and not is_tied_as_built and ends_differ(model) and _part_that_scales(model) is None:
            if _copy_other_ties(model) or config.tie_word_embeddings:  # a later peft sets it too
                patch.fired()
            model.config.tie_word_embeddings = config.tie_word_embeddings = False
        elif was_tied and not adapts_an_end and not model.config.tie_word_embeddings and _should_stay_tied(model):
            model.config.tie_word_embeddings = was_tied  # a later peft clears it for two that never were one tensor
            patch.fired()
        if is_unloaded and _mirror_head_bias(model):
            patch.acted()
        if is_unloaded and RELEASE < (5,) and _is_tied_by_loading(model):
            patch.warn_once(
                "this merged model is right in memory, but transformers 4 ties its trained embeddings or head again "
                "when it is loaded, and then gives other logits. Save the adapter, and merge it after loading."
            )
        return merged

    around_merging(patch, merge)


def _config_that_ties(model: Any) -> Any:
    """On transformers 4, LLaVA, VisionEncoderDecoder and their kin leave the tie to their language model."""
    config = getattr(model, "config", None)
    text = getattr(config, "decoder" if is_a_pair(model) else "text_config", None)
    return text if RELEASE < (5,) and hasattr(text, "tie_word_embeddings") else config


def _is_tied_as_built(tuner: Any, ends: set[int], holders: Counter[int]) -> bool:
    """A head that shares only the decoder's table differs from the input embeddings without any training."""
    saved = {id(it) for each in tuner.modules() if "modules_to_save" in each._modules for it in each.parameters()}
    return ends.isdisjoint({id(None), *saved}) and holders[id(head_of(tuner.model).weight)] > 1


def _copy_other_ties(model: Any) -> bool:
    """The setting also ties BART's three tables and BERT's two biases. Only one name of a shared tensor is saved."""
    ends = {*table_of(model).parameters(), *head_of(model).parameters()}
    modules = dict.fromkeys([*head_of(model).modules(), *model.modules()])  # an optimizer may hold the head's bias
    tables = [module._parameters for module in modules]
    places = [(table, name) for table in tables for name, each in table.items() if each in ends]
    seen, is_copied = set(), False
    for table, name in places:
        shared = table[name]
        if shared in seen and type(shared) is nn.Parameter:
            table[name], is_copied = nn.Parameter(shared.detach().clone(), shared.requires_grad), True
        seen.add(shared)
    return is_copied


def _mirror_head_bias(model: Any) -> bool:
    """BERT's head has its bias under a second name that nothing reads, except loading, which may prefer it."""
    head = head_of(model) or HIDDEN
    parent: Any = next((each for each in model.modules() if each._modules.get("decoder") is head), None)
    unread, bias = getattr(parent, "bias", None), head._parameters.get("bias")
    if type(parent).__module__.partition(".")[0] != "transformers" or not are_unequal(unread, bias):
        return False
    if _forward_names(parent, "bias"):
        return False
    parent.bias = nn.Parameter(bias.detach().clone(), parent.bias.requires_grad)
    return True


def _is_tied_by_loading(model: Any) -> bool:
    """No setting unties BART's tables, and T5's would take its scale away."""
    if not hasattr(model, "final_logits_bias"):
        return _reads_the_setting(model) and _config_that_ties(model).tie_word_embeddings and ends_differ(model)
    if not getattr(model.config, "share_encoder_decoder_embeddings", True):
        return False
    tables = [each for name, each in model.named_modules() if name.endswith(".embed_tokens")]
    shared = tables[-1] if tables and not model.config.tie_word_embeddings else table_of(model)  # the one that is kept
    return any(are_unequal(each._parameters.get("weight"), shared._parameters.get("weight")) for each in tables)


def _keeps_ties(tuner: Any) -> bool:
    configs = tuner.peft_config.values() if isinstance(tuner.peft_config, dict) else ()
    return any(getattr(each, "ensure_weight_tying", False) for each in configs)


def _part_that_scales(model: Any) -> Any:
    """T5 and its kin shrink the last hidden state if that setting is on, inside BLIP-2 too."""
    is_nested = _config_that_ties(model) is not getattr(model, "config", None)
    return next(
        (each for each in (model, *(model.children() if is_nested else ())) if hasattr(each, "model_dim")), None
    )


def _reads_the_setting(model: Any) -> bool:
    part = _part_that_scales(model)
    return part is not None and _forward_names(part, "tie_word_embeddings")


def _forward_names(module: Any, name: str) -> bool:
    return name in names_in(syntax_of(type(module).forward) or [])


def _should_stay_tied(model: Any) -> bool:
    """When transformers 4 loads such a model, it puts the embeddings in the place of a head that differs."""
    return _reads_the_setting(model) and not (RELEASE < (5,) and ends_differ(model))
