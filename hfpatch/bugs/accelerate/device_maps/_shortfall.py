"""Says by how much `max_memory` is too small, for a plan that needs the disk."""

import math
from typing import Any, Mapping

from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.modules import named_modules
from hfpatch.bugs.accelerate.device_maps._budgets import in_bytes
from hfpatch.bugs.accelerate.device_maps._sizes import measure
from hfpatch.patching.handle import Call


class Shortfall:
    """Holds no model, and measures nothing until a load has failed."""

    def __init__(self, planning: Call, plan: Mapping[str, Any]) -> None:
        self.plan = dict(plan)
        self._max_memory = None if planning.max_memory is None else dict(planning.max_memory)
        self._dtypes = planning.get("dtype"), planning.get("special_dtypes")
        no_split = planning.no_split_module_classes
        self._no_split = [no_split] if isinstance(no_split, str) else list(no_split or ())

    def add_to(self, error: ValueError, model: nn.Module) -> None:
        error.args = (f"{error} [hfpatch: {self._text(model)}]",)

    def _text(self, model: nn.Module) -> str:
        sizes = measure(named_modules(model), *self._dtypes, as_installed=True).sizes
        homeless = [name for name, device in self.plan.items() if device == "disk"]
        first = next((name for name in sizes if name in homeless), homeless[0]) or type(model).__name__
        others = f" and {len(homeless) - 1} more" if len(homeless) > 1 else ""
        size = math.ceil(sum(sizes[name] for name in homeless))
        text = f"max_memory has no room for the module {first!r}{others}, {size} bytes in all."
        budgets = {device: size for device, size in in_bytes(self._max_memory).items() if device != "disk"}
        if not budgets:
            return text
        last = list(budgets)[-1]
        needed = size + sum(sizes[name] for name, device in self.plan.items() if device == last)
        if last == "cpu" or len(budgets) == 1:  # there accelerate keeps room for one more layer
            parts = [*model._parameters.items(), *model._modules.items(), *model._buffers.items()]
            parts = [(name, part) for name, part in parts if part is not None]
            layers = [(name, part if isinstance(part, nn.Module) else nn.Module()) for name, part in parts]
            needed += modeling.get_max_layer_size(layers, sizes, self._no_split)[0]
        return f"{text} The model fits if max_memory[{last!r}] gets {math.ceil(needed - budgets[last])} bytes more."
