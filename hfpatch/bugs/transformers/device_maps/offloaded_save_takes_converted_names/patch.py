"""save_pretrained() converts an offloaded model's placeholders, and asks the hooks for the converted names."""

from __future__ import annotations

import weakref
from typing import Any, Callable, Dict

import torch

from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.context import call_under_way
from hfpatch.patching.handle import Call, Patch

Tensors = Dict[str, torch.Tensor]


class _Conversion:
    def __init__(self, convert: Callable[[Tensors], Tensors], weights: Tensors) -> None:
        self.convert = convert
        neighbours: dict[str, Tensors] = {}  # query, key and value may be saved as one tensor
        for name, each in weights.items():
            neighbours.setdefault(name.rsplit(".", 2)[0], {})[name] = each
        sources: dict[str, Tensors] = {}
        for some in neighbours.values():
            for saved in convert({name: each.to("meta") for name, each in some.items()}):
                sources.setdefault(saved, {}).update(some)
        self.sources = {saved: some for saved, some in sources.items() if any(each.is_meta for each in some.values())}
        self.ready: Tensors = {}  # what is left of the last weights that were converted


def apply(patch: Patch) -> None:
    saving = call_under_way(patch, "transformers.modeling_utils:PreTrainedModel.save_pretrained")
    conversions: WeakMap[Any, _Conversion] = WeakMap()  # by model

    @patch.wrap("transformers.core_model_loading:revert_weight_conversion")
    def revert_weight_conversion(call: Call) -> Any:
        weights = {name: each for name, each in call.state_dict.items() if isinstance(each, torch.Tensor)}
        conversions.pop(call.model, None)
        converted = call.proceed()
        changed = {name: each for name, each in weights.items() if converted.get(name) is not each}
        if any(each.is_meta for each in changed.values()) and saving() is not None:
            model, revert = weakref.ref(call.model), call.original
            conversions[call.model] = _Conversion(lambda some: revert(model(), some), changed)
        return converted

    @patch.wrap("transformers.integrations.accelerate:load_offloaded_parameter")
    def load_offloaded_parameter(call: Call) -> Any:
        conversion, name = conversions.get(call.model) if saving() else None, call.param_name
        if conversion is None or name not in conversion.sources:
            return call.proceed()
        if name not in conversion.ready:
            sources = conversion.sources[name].items()
            loaded = {own: call.proceed(param_name=own) if each.is_meta else each.cpu() for own, each in sources}
            conversion.ready = conversion.convert(loaded)
        patch.fired()
        return conversion.ready.pop(name).clone()  # the experts of one weight share its memory
