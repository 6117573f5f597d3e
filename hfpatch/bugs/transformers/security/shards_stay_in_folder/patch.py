"""The names in a checkpoint's index, and transformers_weights in a config, are joined to the folder unchecked."""

import os
import sys
from typing import Any

from hfpatch.bugs._shared.safe_loading.path_traversal import Fence
from hfpatch.patching.handle import Call, Patch

_INDEXES = ("pytorch_model.bin.index.json", "model.safetensors.index.json")


def apply(patch: Patch) -> None:
    patch.only_if(
        hasattr(sys.modules["transformers.utils.hub"], "get_checkpoint_shard_files"),
        "transformers finds its shards another way",
    )
    fence, wrap = Fence(patch), patch.wrap_when_imported

    @patch.wrap("transformers.utils.hub:get_checkpoint_shard_files")
    def get_checkpoint_shard_files(call: Call) -> Any:
        fence.check_index(call.index_filename)
        return call.proceed()

    @wrap("transformers.modeling_utils:load_sharded_checkpoint")
    @wrap("transformers.trainer_utils:load_sharded_checkpoint")
    def load_sharded_checkpoint(call: Call) -> Any:
        for name in _INDEXES:
            fence.check_index(os.path.join(call.folder, name))
        return call.proceed()

    @wrap("transformers.modeling_utils:_get_resolved_checkpoint_files")
    def get_resolved_checkpoint_files(call: Call) -> Any:
        name, source = call.get("transformers_explicit_filename"), str(call.pretrained_model_name_or_path)
        if name is not None:
            folder = os.path.join(source, call.get("subfolder") or "")
            fence.check(os.path.join(folder, "config.json"), "transformers_weights", name, folder)
        return call.proceed()
