"""peft adds an adapter into a weight that another layer shares, and leaves the config saying that the two are tied."""

import inspect
from collections import Counter
from typing import Any

import torch
import transformers
from peft import PeftModel
from torch import nn

from hfpatch.bugs.peft.adapters._merging import adapted_layers, around_merging, base_of
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(PeftModel, "from_pretrained"), "peft is built in another way")

    def merge(call: Call) -> Any:
        tuner, model = call.instance, call.instance.model
        if not hasattr(model, "get_output_embeddings") or _keeps_ties(tuner) or _head_of(model) is None:
            return call.proceed()
        ends = {id(getattr(each, "weight", None)) for each in (_head_of(model), model.get_input_embeddings())}
        holders = Counter(id(each._parameters.get("weight")) for each in tuner.modules())
        adapts_an_end = any(id(base_of(each)._parameters.get("weight")) in ends for each in adapted_layers(tuner))
        for base in (base_of(each) for each in adapted_layers(tuner) if not getattr(each, "merged", True)):
            weight = base._parameters.get("weight")
            if id(weight) in ends and holders[id(weight)] > 1 and type(weight) is nn.Parameter:
                holders[id(weight)] -= 1
                base.weight = nn.Parameter(weight.detach().clone(), weight.requires_grad)
                patch.fired()
        was_tied = getattr(getattr(model, "config", None), "tie_word_embeddings", False)
        merged = call.proceed()
        if was_tied and _differ(model) and not _scales_if_tied(model):
            if _copy_other_ties(model) or model.config.tie_word_embeddings:  # a later peft sets it too
                patch.fired()
            model.config.tie_word_embeddings = False
        elif was_tied and not adapts_an_end and not model.config.tie_word_embeddings and _should_stay_tied(model):
            model.config.tie_word_embeddings = was_tied  # a later peft clears it for two that never were one tensor
            patch.fired()
        return merged

    around_merging(patch, merge)


def _copy_other_ties(model: Any) -> bool:
    """The setting also ties BART's three tables and BERT's two biases. Only one name of a shared tensor is saved."""
    ends = {*model.get_input_embeddings().parameters(), *_head_of(model).parameters()}
    tables = [module._parameters for module in model.modules()]
    places = [(table, name) for table in tables for name, each in table.items() if each in ends]
    seen, is_copied = set(), False
    for table, name in places:
        shared = table[name]
        if shared in seen and type(shared) is nn.Parameter:
            table[name], is_copied = nn.Parameter(shared.detach().clone(), shared.requires_grad), True
        seen.add(shared)
    return is_copied


def _keeps_ties(tuner: Any) -> bool:
    configs = tuner.peft_config.values() if isinstance(tuner.peft_config, dict) else ()
    return any(getattr(each, "ensure_weight_tying", False) for each in configs)


def _head_of(model: Any) -> Any:
    head = model.get_output_embeddings()
    return head if head is not None and any(each.dim() == 2 for each in head.parameters()) else None


def _differ(model: Any) -> bool:
    head, table = (getattr(each, "weight", None) for each in (_head_of(model), model.get_input_embeddings()))
    if head is None or table is None or head is table or head.is_meta or table.is_meta:
        return False
    return head.shape == table.shape and not torch.equal(head, table.to(head))


def _scales_if_tied(model: Any) -> bool:
    """T5 and its kin shrink the last hidden state if that setting is on."""
    return hasattr(model, "model_dim")


def _reads_the_setting(model: Any) -> bool:
    code = getattr(inspect.unwrap(type(model).forward), "__code__", None)
    return _scales_if_tied(model) and "tie_word_embeddings" in getattr(code, "co_names", ())


def _should_stay_tied(model: Any) -> bool:
    """When transformers 4 loads such a model, it puts the embeddings in the place of a head that differs."""
    return _reads_the_setting(model) and not (transformers.__version__.startswith("4.") and _differ(model))
