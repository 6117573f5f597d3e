"""`decoder.bias = self.bias` does not survive init_empty_weights(), which makes a new parameter for each name."""

from typing import Any

from torch import nn

from hfpatch.bugs._shared.from_pretrained import LOAD_WEIGHTS, Weights
from hfpatch.bugs._shared.modules import named_modules
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(LOAD_WEIGHTS, stage=Weights.SHARED_BIAS)
    def load_weights(call: Call) -> Any:
        keys = call.get("loaded_keys") or ()
        heads = [
            head
            for name, head in named_modules(call.model)
            if _is_empty_head(head) and f"{name}.bias" in keys and f"{name}.decoder.bias" not in keys
        ]
        result = call.proceed()
        for head in heads:
            if head.decoder.bias is not head.bias:
                head.decoder.bias = head.bias
                patch.fired()
        return result


def _is_empty_head(module: nn.Module) -> bool:
    """Each of the library's modules that has both ties them in its constructor."""
    bias, layer = module._parameters.get("bias"), module._modules.get("decoder")
    if bias is None or not bias.is_meta or not type(module).__module__.startswith("transformers."):
        return False
    return isinstance(layer, nn.Linear) and layer.bias is not None and layer.bias.shape == bias.shape
