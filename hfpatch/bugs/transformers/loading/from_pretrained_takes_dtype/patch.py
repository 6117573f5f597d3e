"""dtype=, the later name of torch_dtype=, is handed to the model's constructor, which refuses or swallows it.

It is renamed only where neither the model nor its config has a use for it.
"""

from inspect import signature
from typing import Any

import torch

from hfpatch.bugs._shared.from_pretrained import FROM_CONFIG, FROM_PRETRAINED, FromPretrained
from hfpatch.bugs.transformers._old_signatures import constructor_ignores
from hfpatch.bugs.transformers.loading._dtypes import may_hold_a_dtype, named_dtype
from hfpatch.patching.handle import Call, Patch

_WHERE_TO_LOOK = (
    *("cache_dir", "local_files_only", "proxies", "revision", "subfolder", "token", "use_auth_token", "gguf_file"),
)


def apply(patch: Patch) -> None:
    def renamed(call: Call) -> Any:
        patch.fired()
        dtype = call.get("dtype")
        return call.without("dtype").proceed(**({} if dtype is None else {"torch_dtype": named_dtype(dtype)}))

    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.ARGUMENTS)
    def from_pretrained(call: Call) -> Any:
        refused = "dtype" in call and constructor_ignores(call.cls, "dtype") and not _config_takes(call)
        return renamed(call) if refused else call.proceed()

    @patch.wrap(FROM_CONFIG, stage=FromPretrained.ARGUMENTS)
    def from_config(call: Call) -> Any:
        return renamed(call) if "dtype" in call and constructor_ignores(call.cls, "dtype") else call.proceed()


def _config_takes(call: Call) -> bool:
    """A config that is still to be read takes each keyword for which it has an entry."""
    config, config_class = call.get("config"), call.cls.config_class
    if hasattr(config, "to_dict") or config_class is None:
        return False
    if isinstance(call.get("dtype"), torch.dtype) and not may_hold_a_dtype(config_class):
        return False
    if hasattr(config_class, "dtype") or "dtype" in signature(config_class.__init__).parameters:
        return True
    where = {name: call.get(name) for name in _WHERE_TO_LOOK if call.get(name) is not None}
    try:
        entries, _ = config_class.get_config_dict(config or call.pretrained_model_name_or_path, **where)
    except OSError:  # an adapter's folder has no config. For any other cause, the load itself raises this again
        return False
    return "dtype" in entries
