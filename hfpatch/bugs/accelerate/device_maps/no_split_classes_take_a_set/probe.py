"""Plans two blocks that must stay whole, and names their class in a set."""

import copy
from typing import Any

from accelerate import infer_auto_device_map
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers

EXPECTED = {"same_shares": True, "same_map": True}


def probe() -> object:
    def shares(names: Any) -> Any:
        with as_if_with_gpus():
            return modeling.get_balanced_memory(model, {0: 900, 1: 900}, no_split_module_classes=names)

    def plan(names: Any) -> Any:
        return infer_auto_device_map(copy.copy(model), {0: 200, 1: 900}, no_split_module_classes=names)

    model = nn.ModuleList([three_layers(), three_layers()])
    return {
        "same_shares": shares({"Sequential"}) == shares(["Sequential"]),
        "same_map": plan({"Sequential"}) == plan(["Sequential"]),
    }
