"""Lets the release's own planner place a tied model, by showing it one without ties.

A unit is what the planner never splits: a leaf module, a no-split module, or a tensor beside other modules.
Units that share weights form a cluster. In the stand-in, the first unit of a cluster has all its bytes.
"""

from __future__ import annotations

import math
from typing import Any, Mapping

import torch
from torch import nn


def device_in(device_map: Mapping[str, Any], name: str) -> Any:
    """The entry that covers `name`, or None."""
    while name and name not in device_map:
        name = name.rpartition(".")[0]
    return device_map.get(name)


class MergedModel:
    def __init__(self, model: nn.Module, groups: list[list[str]], no_split: Any, sizes: Mapping[str, Any]) -> None:
        self._no_split = {no_split} if isinstance(no_split, str) else set(no_split or ())
        self._units: dict[str, nn.Module] = {}
        self.stand_in = self._mirror("", model)

        order = {unit: position for position, unit in enumerate(self._units)}
        self._joined: dict[str, str] = {}
        own_names = {unit: unit for unit in self._units}
        for group in groups:
            first, *others = sorted({self._leader(device_in(own_names, name)) for name in group}, key=order.__getitem__)
            self._joined.update(dict.fromkeys(others, first))

        merged = dict.fromkeys(self._units, 0)
        for unit in self._units:
            merged[self._leader(unit)] += sizes[unit]
        for unit, leaf in self._units.items():
            weight = torch.empty(math.ceil(merged[unit]), dtype=torch.uint8, device="meta")
            leaf._parameters["bytes"] = nn.Parameter(weight, requires_grad=False)

    def _mirror(self, name: str, part: nn.Module | torch.Tensor) -> nn.Module:
        mirror = nn.Module()
        if isinstance(part, nn.Module) and (not name or (part._modules and type(part).__name__ not in self._no_split)):
            for child_name, child in {**part._parameters, **part._modules, **part._buffers}.items():
                if child is not None:
                    mirror._modules[child_name] = self._mirror(f"{name}.{child_name}" if name else child_name, child)
        else:
            self._units[name] = mirror
        return mirror

    def _leader(self, unit: str) -> str:
        while unit in self._joined:
            unit = self._joined[unit]
        return unit

    def unmerge(self, plan: dict[str, Any]) -> dict[str, Any]:
        """The stand-in's plan with each unit on its leader's device, in as few entries as say that."""

        def entries(name: str, module: nn.Module) -> dict[str, Any]:
            if name in self._units:
                return {name: device_in(plan, self._leader(name))}
            found: dict[str, Any] = {}
            for child_name, child in module.named_children():
                found.update(entries(f"{name}.{child_name}" if name else child_name, child))
            devices = set(found.values())
            return {name: devices.pop()} if len(devices) == 1 else found

        return type(plan)(entries("", self.stand_in))
