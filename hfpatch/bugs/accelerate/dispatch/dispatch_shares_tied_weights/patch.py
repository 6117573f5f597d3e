"""Hooks move each name of a tied weight by itself."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from contextvars import ContextVar
from typing import Any, Iterator, Mapping
from weakref import WeakValueDictionary

import torch
from torch import nn

from hfpatch.bugs._shared.modules import owner_of, tensor_at
from hfpatch.bugs.accelerate._checkpoint_loading import SET_TENSOR, Setting
from hfpatch.bugs.accelerate._dispatch import DISPATCH, Dispatch
from hfpatch.bugs.accelerate._tied_weights import tied_groups
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch


class _Copies:
    """The copies of one tied weight that modules hold now, by device."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[weakref.ref[nn.Module], str, weakref.ref[nn.Parameter]]] = {}

    def note(self, device: Any, module: nn.Module, path: str) -> None:
        self._held[str(torch.device(device))] = weakref.ref(module), path, weakref.ref(tensor_at(module, path))

    def on(self, device: Any) -> Any:
        """One that only an autograd graph still holds may be out of date."""
        module, path, copied = self._held.get(str(torch.device(device)), (lambda: None, "", lambda: None))
        holder = module()
        return copied() if holder is not None and tensor_at(holder, path) is copied() else None


# During dispatch_model(): its tied weights, and their copies, by the weight's id.
_dispatching: ContextVar[tuple[Mapping[int, Any], dict[int, _Copies]] | None] = ContextVar("dispatching", default=None)


def apply(patch: Patch) -> None:
    offloaded: dict[int, _Copies] = {}  # by the id of each tensor in which a tied weight waits on the CPU

    @patch.wrap(DISPATCH, stage=Dispatch.TIES)
    def dispatch_model(call: Call) -> Any:
        groups = tied_groups(call.model, same_object=True)
        # Weakly, since an original on a GPU must go when its last name has moved.
        tied = WeakValueDictionary({id(each): each for each in (tensor_at(call.model, group[0]) for group in groups)})
        with holding(_dispatching, (tied, {key: _Copies() for key in tied}) if groups else None):
            return call.proceed()

    @patch.wrap("accelerate.utils.offload:OffloadedWeightsLoader.__init__")
    def __init__(call: Call) -> Any:
        for same in _sharing(call.state_dict) if _dispatching.get() else ():
            copies = _Copies()
            for tensor in same:
                offloaded[id(tensor)] = copies
                weakref.finalize(tensor, offloaded.pop, id(tensor), None)
        return call.proceed()

    def copies_for(call: Call) -> _Copies | None:
        if call.value is not None:
            return offloaded.get(id(call.value))
        dispatching = _dispatching.get()
        if dispatching is None or str(call.device) == "meta":
            return None
        tied, copies = dispatching
        old = tensor_at(call.module, call.tensor_name)
        return copies[id(old)] if id(old) in tied else None

    @patch.wrap(SET_TENSOR, stage=Setting.TIES)
    def set_module_tensor_to_device(call: Call) -> Any:
        copies = copies_for(call)
        module, path = call.module, call.tensor_name
        old: Any = None if copies is None else tensor_at(module, path)
        if copies is None or type(old) is not nn.Parameter or call.get("dtype") is not None:
            return call.proceed()
        shared = copies.on(call.device)
        if shared is None or (shared.dtype, shared.requires_grad) != (old.dtype, old.requires_grad):
            result = call.proceed()
            copies.note(call.device, module, path)
            return result
        if shared is not old:
            patch.acted()  # only a run that trains them, and does not tie them again, gets another result
            owner: Any = owner_of(module, path)
            owner._parameters[path.rpartition(".")[2]] = shared
        return None


def _sharing(state_dict: Any) -> Iterator[list[torch.Tensor]]:
    """The entries that are one tensor under several names. Reading a mapping of the user's could load it."""
    found: dict[Any, list[torch.Tensor]] = {}
    for tensor in state_dict.values() if type(state_dict) in (dict, OrderedDict) else ():
        if type(tensor) is torch.Tensor and tensor.layout is torch.strided and not tensor.is_meta:
            found.setdefault((tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride()), []).append(tensor)
    return (same for same in found.values() if len(same) > 1)
