"""Refuses to unpickle any file."""

import os
import pickle
from typing import Any

from transformers import modeling_utils

from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(modeling_utils, "load_state_dict"), "transformers reads weights another way")

    def refusal(file: object) -> Exception:
        patch.fired()
        return pickle.UnpicklingError(f"hfpatch: {file} is not a safetensors file, and safetensors-only is on")

    # Below torch.load, which scripts replace and keep copies of. It asks this of every file.
    @patch.wrap("torch.serialization:_is_zipfile")
    def is_zipfile(call: Call) -> Any:
        if hasattr(call.f, "name"):
            raise refusal(call.f.name)
        return call.proceed()

    @patch.wrap("transformers.modeling_utils:load_state_dict")
    def load_state_dict(call: Call) -> Any:
        if not os.fspath(call.checkpoint_file).endswith(".safetensors"):  # it would hide torch's error in a vaguer one
            raise refusal(call.checkpoint_file)
        return call.proceed()
