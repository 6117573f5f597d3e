"""The loader wraps each tensor in a new parameter, which is trainable if it has a floating type."""

from typing import Any

from torch import nn
from transformers import modeling_utils

from hfpatch.bugs._shared.from_pretrained import LOAD_WEIGHTS, Weights
from hfpatch.bugs._shared.modules import named_modules
from hfpatch.bugs._shared.training.kept_frozen import resume_with_thawed
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils.PreTrainedModel, "_load_pretrained_model"), "it loads in another way")
    kept_frozen, loaded = resume_with_thawed(patch)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.gradient_checkpointing_enable", dormant=True)
    def gradient_checkpointing_enable(call: Call) -> Any:
        """Behind frozen embeddings a checkpointed layer gets no gradient. transformers 5 sees to that itself."""
        result, model = call.proceed(), call.self
        tables = (each for each in model.modules() if each in kept_frozen and isinstance(each, nn.Embedding))
        if RELEASE < (5,) and any(each.num_embeddings == getattr(model.config, "vocab_size", 0) for each in tables):
            model.enable_input_require_grads()
        return result

    @patch.wrap(LOAD_WEIGHTS, stage=Weights.FROZEN)
    def load_weights(call: Call) -> Any:
        frozen = [
            (module, name)
            for _, module in named_modules(call.model)
            for name, each in module._parameters.items()
            if each is not None and not each.requires_grad
        ]
        result = call.proceed()
        for module, name in frozen:
            if getattr(module._parameters.get(name), "requires_grad", False):
                module._parameters[name].requires_grad_(False)
                kept_frozen.setdefault(module, set()).add(name)
                loaded[call.model] = None
                patch.wake()
                patch.acted()  # only a run that trains gets another result
        return result
