"""Parameters that a patch has kept frozen. A run that was saved without the patch has trained them, and can go on."""

from __future__ import annotations

from typing import Any

from torch import distributed, nn

from hfpatch.bugs._shared.modules import named_modules
from hfpatch.bugs._shared.training.optimizer_state import trained_before, without
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch


def resume_with_thawed(patch: Patch) -> tuple[WeakMap[nn.Module, set[str]], WeakMap[nn.Module, None]]:
    """The patch fills in each module's frozen names, and the models in their order. Then it calls `wake()`."""
    kept_frozen: WeakMap[nn.Module, set[str]] = WeakMap()
    loaded: WeakMap[nn.Module, None] = WeakMap()

    @patch.wrap("torch.optim.optimizer:Optimizer.load_state_dict", dormant=True)
    def load_state_dict(call: Call) -> Any:
        groups, saved = call.self.param_groups, call.state_dict
        if not kept_frozen or type(saved) is not dict or not {"state", "param_groups"} <= saved.keys():
            return call.proceed()
        held = {id(each) for group in groups for each in group["params"]}
        tables = [[each._parameters for _, each in named_modules(model)] for model in list(loaded)]
        models = [[each for table in model for each in table.values() if each is not None] for model in tables]
        in_order = {id(each): each for model in models if not held.isdisjoint(map(id, model)) for each in model}
        kept = (module._parameters.get(name) for module, names in list(kept_frozen.items()) for name in names)
        frozen = {id(each) for each in kept if each is not None and not each.requires_grad} & in_order.keys()
        trained = trained_before(groups, saved, list(in_order.values()), frozen) if frozen else None
        if not trained:
            return call.proceed()
        if distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1:
            # DDP is built by now, and would let each rank train its own copy.
            patch.warn_once("the saved run has trained parameters that the model freezes. They stay frozen from here")
            return call.proceed(state_dict=without([each for each in trained if id(each.parameter) not in held], saved))
        patch.warn_once("the saved run has trained parameters that the model freezes. They go on training")
        for each in trained:
            each.parameter.requires_grad_(True)
            if id(each.parameter) not in held:
                groups[each.group]["params"].insert(each.position, each.parameter)
        return call.proceed()

    return kept_frozen, loaded
