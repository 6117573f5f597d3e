"""_set_trainable() thaws a module, and then puts a copy of it in its place."""

from typing import Any

from hfpatch.bugs._shared.training.kept_frozen import resume_with_thawed
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    kept_frozen, models = resume_with_thawed(patch)

    @patch.wrap("peft.utils.other:_set_trainable")
    def set_trainable(call: Call) -> Any:
        frozen = {each for each in call.model.parameters() if not each.requires_grad}
        result = call.proceed()
        for path, module in call.model.named_modules():
            for name, each in module.named_parameters(recurse=False):
                if each in frozen and each.requires_grad and "original_module" not in path.split("."):
                    each.requires_grad_(False)
                    kept_frozen.setdefault(module, set()).add(name)
                    models[call.model] = None
                    patch.wake()
                    patch.acted()  # only a run that trains gets another result
        return result
