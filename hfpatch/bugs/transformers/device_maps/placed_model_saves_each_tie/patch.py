"""save_pretrained() reads only the first of the groups that find_tied_parameters() gives."""

from typing import Any

from hfpatch.bugs._shared.modules import saved_tensors
from hfpatch.patching.context import call_under_way
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


def apply(patch: Patch) -> None:
    saving = call_under_way(patch, "transformers.modeling_utils:PreTrainedModel.save_pretrained")

    @patch.wrap_when_imported("transformers.integrations.accelerate:find_tied_parameters")
    @patch.wrap("accelerate.utils.modeling:find_tied_parameters", stage=Nesting.OUTER)
    def find_tied_parameters(call: Call) -> Any:
        groups = call.proceed()
        if saving() is None or call.model is not saving().self or len(groups) < 2:
            return groups
        tensors = dict(saved_tensors(call.model))
        # Placeholders of one size all seem to share their memory, and they are saved one by one anyway.
        in_memory = [each for each in groups[1:] if all(name in tensors and not tensors[name].is_meta for name in each)]
        if not in_memory:
            return groups
        patch.fired()
        return [[name for group in (groups[0], *in_memory) for name in group]]
