"""What the device maps in a model say, and how to move the rest of it."""

from __future__ import annotations

from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Tuple

import torch
from torch import nn

from hfpatch.patching.handle import Patch

Place = Tuple[str, int]

CPU: Place = ("cpu", -1)
DISK: Place = ("disk", -1)


def place_of(device: Any, like: torch.device) -> Place:
    """One spelling for 0, "cuda", "cuda:0" and their torch.devices. `like` says what a bare number means."""
    if isinstance(device, int):
        return "cuda" if like.type == "cpu" else like.type, device
    if str(device) in ("cpu", "disk"):
        return str(device), -1
    device = torch.device(device)
    if device.index is None and device.type == "cuda" and torch.cuda.is_available():
        return "cuda", torch.cuda.current_device()
    return device.type, device.index or 0


def own_device_map(module: nn.Module) -> Mapping[str, Any]:
    """Not getattr: a peft wrapper answers with the map of the model inside it, whose names don't fit."""
    found = vars(module).get("hf_device_map", getattr(type(module), "hf_device_map", None))
    return found if found is not None and isinstance(found, Mapping) else {}


def dispatched_parts(model: nn.Module) -> list[nn.Module]:
    modules = model.modules() if isinstance(model, nn.Module) else ()  # Trainer also takes ONNX sessions and such
    return [module for module in modules if own_device_map(module)]


def mapped_places(model: nn.Module, like: torch.device) -> set[Place]:
    return {place_of(device, like) for part in dispatched_parts(model) for _, device in own_device_map(part).items()}


def mapped_gpus(model: nn.Module, like: torch.device) -> set[Place]:
    return mapped_places(model, like) - {CPU, DISK}


def has_hooks(model: nn.Module) -> bool:
    """Hooks carry inputs to where the weights were put. Without them a model runs wherever it is."""
    return isinstance(model, nn.Module) and any("_hf_hook" in vars(module) for module in model.modules())


def tensors_of(module: nn.Module, recurse: bool = True) -> Iterator[torch.Tensor]:
    yield from module.parameters(recurse)
    yield from module.buffers(recurse)


def unhooked_home(model: nn.Module) -> torch.device | None:
    """The one device of the dispatched weights, if no hook carries inputs there or outputs back."""
    devices = {parameter.device for part in dispatched_parts(model) for parameter in part.parameters()}
    return devices.pop() if len(devices) == 1 and not has_hooks(model) else None


class Stray(NamedTuple):
    """A module with tensors on the CPU that no device map has placed."""

    module: nn.Module
    target: torch.device
    tensors: set[str]  # the names of its own such tensors
    whole: bool  # whether all tensors in it and below it are such

    def move_to(self, device: torch.device) -> None:
        if self.whole:
            self.module.to(device)  # an RNN or a quantized layer has more to do than move its tensors
            return
        holder = nn.Module()
        for slot in ("_parameters", "_buffers"):
            getattr(holder, slot).update({k: v for k, v in getattr(self.module, slot).items() if k in self.tensors})
        holder.to(device)
        self.module._parameters.update(holder._parameters)
        self.module._buffers.update(holder._buffers)


def strays(model: nn.Module, device: torch.device) -> list[Stray]:
    """Only on the CPU: a head on some GPU was put there on purpose, as trl does with its value head."""
    if device.type == "cpu":
        return []
    targets = {module: target for module, target in _unplaced(model, device) if "_hf_hook" not in vars(module)}
    fixed = {id(tensor) for module in model.modules() if module not in targets for tensor in tensors_of(module, False)}

    def is_stray(tensor: torch.Tensor | None) -> bool:
        return tensor is not None and tensor.device.type == "cpu" and id(tensor) not in fixed

    found = []
    for module, target in targets.items():
        own = {name for name, tensor in {**module._parameters, **module._buffers}.items() if is_stray(tensor)}
        if own:
            found.append(Stray(module, target, own, all(map(is_stray, tensors_of(module)))))
    return found


def move_unmapped(model: nn.Module, device: torch.device) -> None:
    """For a model that the library was about to move as a whole."""
    for stray in strays(model, device):
        stray.move_to(stray.target)


def _unplaced(module: nn.Module, device: torch.device) -> Iterator[tuple[nn.Module, torch.device]]:
    """The modules that may hold unplaced tensors, each with the device for them."""
    device_map = own_device_map(module)
    children = list(module.children())
    if device_map and not any(map(dispatched_parts, children)):  # trl's wrapper holds a copy of the inner map
        yield from _added_since_dispatch(module, "", device_map, device)
    elif "_hf_hook" not in vars(module):
        yield module, device
        for child in children:
            yield from _unplaced(child, device)


def _added_since_dispatch(
    module: nn.Module, name: str, device_map: Mapping[str, Any], device: torch.device
) -> Iterator[tuple[nn.Module, torch.device]]:
    prefix = f"{name}." if name else ""
    if any(key.startswith(prefix) and key != name for key in device_map):
        for child_name, child in module.named_children():
            if name not in device_map or any(f"{key}.".startswith(f"{prefix}{child_name}.") for key in device_map):
                yield from _added_since_dispatch(child, prefix + child_name, device_map, device)
    elif name in device_map:
        # What is on the CPU under an entry for a GPU came later, as an adapter does, and belongs on that GPU.
        place = place_of(device_map[name], device)
        in_use = {device, *(parameter.device for parameter in module.parameters())}
        for gpu in in_use:
            if place != CPU and place_of(gpu, device) == place:
                yield from ((each, gpu) for each in module.modules())
    elif any(True for _ in module.parameters()):  # a map may leave out buffers, which then serve any device
        yield from _unplaced(module, device)


def refuse_offloaded_training(parameters: Iterable[torch.Tensor], patch: Patch, patch_id: str) -> None:
    """A hook loads an offloaded weight anew for each call, so no gradient reaches what the optimizer holds."""
    count = sum(each.is_meta and each.requires_grad for each in parameters)
    if count:
        patch.acted()
        raise ValueError(
            f"hfpatch: {count} trainable weights are offloaded to the CPU or the disk, where training would never"
            " change them. Freeze them with requires_grad_(False), or give the model more room in max_memory."
            f" To train only the others as they are, set HFPATCH_DISABLE={patch_id}"
        )
