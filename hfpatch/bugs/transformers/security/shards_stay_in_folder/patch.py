"""The names in a checkpoint's index, and transformers_weights in a config, are joined to the folder unchecked."""

from __future__ import annotations

import os
from typing import Any

from transformers import modeling_utils

from hfpatch.bugs.transformers.security._consent import noting_consent
from hfpatch.bugs.transformers.security._version import SERIES
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.folders import Fence

_INDEXES = ("pytorch_model.bin.index.json", "model.safetensors.index.json")


def apply(patch: Patch) -> None:
    fence = Fence(patch, "shards-stay-in-folder")

    @patch.wrap("transformers.utils.hub:get_checkpoint_shard_files")
    def get_checkpoint_shard_files(call: Call) -> Any:
        fence.check_index(call.index_filename)
        return call.proceed()

    def load_sharded_checkpoint(call: Call) -> Any:
        for name in _INDEXES:
            fence.check_index(os.path.join(call.folder, name))
        return call.proceed()

    def get_resolved_checkpoint_files(call: Call) -> Any:
        name, source = call.get("transformers_explicit_filename"), str(call.pretrained_model_name_or_path)
        if name is not None:
            folder = os.path.join(source, call.get("subfolder") or "")
            fence.check(os.path.join(folder, "config.json"), "transformers_weights", name, folder)
        return call.proceed()

    if (4, 54) <= SERIES < (5, 5):  # for config-grants-no-trust, which cannot wait until this module is imported
        patch.wrap("transformers.modeling_utils:PreTrainedModel.from_pretrained")(noting_consent)
    if hasattr(modeling_utils, "load_sharded_checkpoint"):
        patch.wrap("transformers.modeling_utils:load_sharded_checkpoint")(load_sharded_checkpoint)
    if hasattr(modeling_utils, "_get_resolved_checkpoint_files"):
        patch.wrap("transformers.modeling_utils:_get_resolved_checkpoint_files")(get_resolved_checkpoint_files)
