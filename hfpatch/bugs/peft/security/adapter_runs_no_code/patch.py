"""peft reads an adapter with torch.load(), and no restriction that holds."""

from peft import PeftModel, tuners
from peft.utils import save_and_load

from hfpatch.bugs._shared.safe_loading.guarded_loads import Guard
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    guard = Guard(patch)
    if hasattr(save_and_load, "load_peft_weights"):
        patch.wrap("peft.utils.save_and_load:load_peft_weights")(guard.weights)
    elif hasattr(PeftModel, "load_adapter"):
        patch.wrap("peft.peft_model:PeftModel.load_adapter")(guard.weights)
    else:
        patch.wrap("peft.peft_model:PeftModel.from_pretrained")(guard.weights)
    if hasattr(tuners, "multitask_prompt_tuning"):  # an adapter's config can name a file to start from
        patch.wrap("peft.tuners.multitask_prompt_tuning:MultitaskPromptEmbedding.__init__")(guard.weights)
