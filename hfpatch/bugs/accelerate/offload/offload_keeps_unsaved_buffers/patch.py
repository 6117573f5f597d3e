"""With offload_buffers, hooks look for non-persistent buffers among the saved weights, and raise KeyError.

They stay on the execution device instead. Reloading them would undo what forward() does to a rotary cache.
"""

from __future__ import annotations

from typing import Any, Iterator

from accelerate import hooks
from accelerate.utils import OffloadedWeightsLoader, PrefixedDataset
from torch import nn

from hfpatch.bugs._shared.modules import tensor_at
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.hooks:AlignDevicesHook.init_hook")
    def init_hook(call: Call) -> Any:
        self, module = call.self, call.module
        buffers: dict[str, Any] = {name: tensor_at(module, name) for name in _unsaved(self, module)}
        result = call.proceed()
        for name, buffer in buffers.items():
            patch.fired()
            device = buffer.device if self.execution_device is None else self.execution_device
            hooks.set_module_tensor_to_device(module, name, device, value=buffer)
        return result

    # Hooks ask this what to load and to drop. Wrapping it spares every forward() that offloads nothing.
    @patch.wrap("accelerate.utils.modeling:named_module_tensors")
    def named_module_tensors(call: Call) -> Any:
        tensors, module = call.proceed(), call.module
        if not call.include_buffers:
            return tensors
        staying = {name for hook in _each_hook(vars(module).get("_hf_hook")) for name in _unsaved(hook, module)}
        return ((name, tensor) for name, tensor in tensors if name not in staying) if staying else tensors


def _each_hook(hook: Any) -> Iterator[hooks.AlignDevicesHook]:
    if isinstance(hook, hooks.AlignDevicesHook):
        yield hook
    elif isinstance(hook, hooks.SequentialHook):
        for each in hook.hooks:
            yield from _each_hook(each)


def _unsaved(hook: hooks.AlignDevicesHook, module: nn.Module) -> Iterator[str]:
    """A hook that was given no weights collects its own, these included, and works."""
    if hook.offload and hook.offload_buffers and hook.weights_map is not None:
        for prefix, owner in module.named_modules() if hook.place_submodules else [("", module)]:
            for name in owner._non_persistent_buffers_set:
                path, buffer = f"{prefix}.{name}" if prefix else name, owner._buffers.get(name)
                if buffer is not None and not buffer.is_meta and not _has(hook.weights_map, path):
                    yield path


def _has(weights: Any, name: str) -> bool:
    """`name in weights` would read that tensor from the disk."""
    while isinstance(weights, PrefixedDataset):
        weights, name = weights.dataset, weights.prefix + name
    return name in (weights.all_keys if isinstance(weights, OffloadedWeightsLoader) else weights)
