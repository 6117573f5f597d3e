"""save_pretrained() writes an offloaded model's empty placeholders, and not the weights that its hooks hold."""

from __future__ import annotations

from typing import Any, Iterator, Mapping

import torch
from torch import nn

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.modeling_utils:PreTrainedModel.save_pretrained")
    def save_pretrained(call: Call) -> Any:
        stores = dict(_stores(call.self))
        if not stores:
            return call.proceed()
        state = call.self.state_dict() if call.state_dict is None else call.state_dict
        empty = [name for name, each in state.items() if isinstance(each, torch.Tensor) and each.is_meta]
        if not empty:
            return call.proceed(state_dict=state)
        patch.fired()
        return call.proceed(state_dict={**state, **{name: _read(stores, name, state[name]) for name in empty}})


def _stores(model: nn.Module) -> Iterator[tuple[str, Mapping[str, torch.Tensor]]]:
    """For each offloaded module, its name and its weights."""
    for name, module in model.named_modules(remove_duplicate=False):
        hook = vars(module).get("_hf_hook")
        while hook is not None and not getattr(hook, "offload", False) and hasattr(hook, "hooks"):
            hook = next((each for each in hook.hooks if getattr(each, "offload", False)), hook.hooks[0])
        if getattr(hook, "offload", False):
            yield name, hook.weights_map  # type: ignore[union-attr]


def _read(stores: Mapping[str, Mapping[str, torch.Tensor]], name: str, placeholder: torch.Tensor) -> torch.Tensor:
    owner = name
    while owner:
        owner = owner.rpartition(".")[0]
        if owner in stores:
            return stores[owner][name[len(owner) :].lstrip(".")].to("cpu", placeholder.dtype)
    return placeholder  # never loaded, so it is saved as it is without hfpatch
