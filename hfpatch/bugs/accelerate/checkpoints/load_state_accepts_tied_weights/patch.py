"""save_state() writes one name of each tied weight, and load_state() then misses the others."""

from __future__ import annotations

import functools
from contextlib import ExitStack
from typing import Any

import torch
from accelerate.utils import id_tensor_storage
from torch import nn

from hfpatch.bugs.accelerate.checkpoints._loading import LOAD
from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import swapped


def apply(patch: Patch) -> None:
    def load_with_ties(model: nn.Module, load: Original, saved: dict[str, Any], **options: Any) -> Any:
        tied = _tied_to_saved(model, saved) if options.get("strict", True) else {}
        if tied:
            saved.update(tied)
            patch.fired()
        return load(saved, **options)

    @patch.wrap(LOAD)
    def load_accelerator_state(original: Original, input_dir: str, models: list[Any], *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as stack:
            for model in models:
                load = functools.partial(load_with_ties, model, model.load_state_dict)
                stack.enter_context(swapped(model, "load_state_dict", load))
            return original(input_dir, models, *args, **kwargs)


def _tied_to_saved(model: nn.Module, saved: dict[str, Any]) -> dict[str, torch.Tensor]:
    """A value for each missing name whose memory a saved one fills. What is really lost stays missing."""
    own = {name: each for name, each in model.state_dict().items() if torch.is_tensor(each) and not each.is_meta}
    if own.keys() <= saved.keys():
        return {}
    kept = {id_tensor_storage(own[name]): name for name in own if name in saved}
    tied = {}
    for name, tensor in own.items():
        storage = None if name in saved else id_tensor_storage(tensor)
        if storage is None or storage not in kept:
            continue
        twin = own[kept[storage]]
        if _view(twin) == _view(tensor):
            tied[name] = saved[kept[storage]]
        elif twin.numel() * twin.element_size() == storage[-1]:  # loading the twin fills the whole storage
            tied[name] = tensor
    return tied


def _view(tensor: torch.Tensor) -> tuple[Any, ...]:
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype
