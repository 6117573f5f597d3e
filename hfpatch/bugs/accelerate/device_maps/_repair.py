"""Changes a device map as little as it takes to keep tied weights together and each device within its budget.

A layer is what is never split: a leaf module, a no-split module, or a tensor beside other modules.
Layers that share weights form a cluster, which moves as one.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, Iterable, Mapping, NamedTuple

import torch
from torch import nn

from hfpatch.bugs._shared.modules import device_in
from hfpatch.bugs.accelerate._tied_weights import tied_groups

DeviceMap = Mapping[str, Any]
Budgets = Mapping[Any, float]

OFFLOADED = ("cpu", "disk")


class Cluster(NamedTuple):
    layers: list[str]
    size: float
    home: Any  # where the installed version has put its first layer, or None


class Repair:
    def __init__(self, model: nn.Module, plan: DeviceMap, sizes: Mapping[str, Any], no_split: Any) -> None:
        self._plan = plan
        self._no_split = {no_split} if isinstance(no_split, str) else set(no_split or ())
        self._divided = {name.rsplit(".", depth)[0] for name in plan for depth in range(1, name.count(".") + 1)}
        self._layers: dict[str, Any] = {}
        self._children: dict[str, list[str]] = {}
        self._visit("", model, in_list=False)
        self._sizes = {name: sizes.get(name, 0) for name in self._layers}
        self._clusters = [self._cluster(layers) for layers in self._sharing(tied_groups(model))]

    def usage(self) -> Counter[Any]:
        """The bytes that the installed version's map puts on each device."""
        used: Counter[Any] = Counter()
        for name, size in self._sizes.items():
            used[device_in(self._plan, name)] += size
        return used

    def within(self, budgets: Budgets, bring_back: bool, clean: bool) -> dict[str, Any] | None:
        """A map onto these devices alone, or None. `bring_back` lets offloaded layers use room that has come free."""
        main = next((each.home for each in self._clusters if each.home not in (None, *OFFLOADED)), None)
        main = next(iter(budgets), None) if main is None else main
        places = self._place(budgets, main, 0, bring_back)
        if places is not None:
            # An offloaded layer visits the main device in order to run.
            away = [self._sizes[name] for name, device in places.items() if device in OFFLOADED and device != main]
            if away:
                places = self._place(budgets, main, max(away), bring_back) or places
        return None if places is None else self._entries("", places, clean)

    def _place(self, budgets: Budgets, main: Any, reserve: float, bring_back: bool) -> dict[str, Any] | None:
        devices = list(budgets)
        free = dict(budgets)
        largest = max(self._sizes.values())
        places: dict[str, Any] = {}
        reached = 0  # the furthest device that holds anything so far
        first = next((each for each in self._clusters if each.size), None)
        for cluster in self._clusters:
            home = devices.index(cluster.home) if cluster.home in free else len(devices)
            loose = cluster.home not in free or (bring_back and cluster.home in OFFLOADED)
            for position in range(min(reached, home) if loose else home, len(devices)):
                device = devices[position]
                if position < home:  # it must leave the headroom that accelerate leaves
                    margin = largest if device in (main, "cpu") else 0
                else:
                    margin = reserve if device == main and cluster is not first else 0
                if not cluster.size or cluster.size + margin <= free[device]:
                    break
            else:
                return None
            if cluster is first and device in OFFLOADED and position > home:
                return None  # `model.device`, where people send their inputs, would become "meta"
            free[device] -= cluster.size
            reached = max(reached, position) if cluster.size else reached
            places.update(dict.fromkeys(cluster.layers, device))
        return places

    def _visit(self, name: str, part: nn.Module | torch.Tensor, in_list: bool) -> None:
        # A block's forward() seldom works across devices, even if nobody has named its class.
        whole = type(part).__name__ in self._no_split or (in_list and bool(self._plan))
        if name and (not isinstance(part, nn.Module) or not part._modules or (whole and name not in self._divided)):
            self._layers[name] = part
            return
        self._children[name] = []
        for child_name, child in {**part._parameters, **part._modules, **part._buffers}.items():
            if child is not None:
                self._children[name].append(f"{name}.{child_name}" if name else child_name)
                self._visit(self._children[name][-1], child, isinstance(part, nn.ModuleList))

    def _sharing(self, groups: list[list[str]]) -> Iterable[list[str]]:
        """The layers of each cluster, in the model's order."""
        leaders = {name: name for name in self._layers}

        def leader(name: str) -> str:
            while leaders[name] != name:
                name = leaders[name]
            return name

        own_names = dict(leaders)
        for first, *others in ([device_in(own_names, name) for name in group] for group in groups):
            for other in others:
                leaders[leader(other)] = leader(first)
        clusters: dict[str, list[str]] = {}
        for name in self._layers:
            clusters.setdefault(leader(name), []).append(name)
        return clusters.values()

    def _cluster(self, layers: list[str]) -> Cluster:
        homes = (device_in(self._plan, name) for name in layers)
        size = sum(self._sizes[name] for name in layers)
        return Cluster(layers, size, next((each for each in homes if each is not None), None))

    def _entries(self, name: str, places: DeviceMap, clean: bool) -> dict[str, Any]:
        """In as few entries as say the same. Without `clean`, in no fewer than the installed version's map has."""
        if name in self._layers:
            return {name: places[name]}
        found: dict[str, Any] = {}
        for child in self._children[name]:
            found.update(self._entries(child, places, clean))
        devices = set(found.values())
        may_join = clean or (bool(name) and name not in self._divided)
        return {name: devices.pop()} if len(devices) == 1 and may_join else found


def usable(budgets: Budgets, offload_to: Iterable[Any]) -> dict[Any, float]:
    """The budgets of the GPUs and of these other places. As in accelerate, the disk has no limit."""
    allowed = set(offload_to)
    found = {device: budget for device, budget in budgets.items() if device not in OFFLOADED or device in allowed}
    found.pop("disk", None)
    return {**found, "disk": math.inf} if "disk" in allowed else found
