"""The state dict of an offloaded model, with the weights that its hooks hold in place of the placeholders."""

from __future__ import annotations

from typing import Any, Mapping

import torch

from hfpatch.bugs._shared.offloading import stores_of
from hfpatch.patching.handle import Call, Patch


def save_with_weights(patch: Patch, saving: Call) -> Any:
    stores = stores_of(saving.self)
    if not stores:
        return saving.proceed()
    state = saving.self.state_dict() if saving.state_dict is None else saving.state_dict
    empty = [name for name, each in state.items() if isinstance(each, torch.Tensor) and each.is_meta]
    if empty:
        patch.fired()
        state = {**state, **{name: _read(stores, name, state[name]) for name in empty}}
    return saving.proceed(state_dict=state)


def _read(stores: Mapping[str, Mapping[str, torch.Tensor]], name: str, placeholder: torch.Tensor) -> torch.Tensor:
    owner = name
    while owner:
        owner = owner.rpartition(".")[0]
        if owner in stores:
            return stores[owner][name[len(owner) :].lstrip(".")].to("cpu", placeholder.dtype)
    return placeholder  # never loaded, so it is saved as it is without hfpatch
