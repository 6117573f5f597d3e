from __future__ import annotations

import sys
from contextlib import ExitStack
from unittest import mock

from transformers import GPT2LMHeadModel

from hfpatch.bugs._shared.probing.hostile import error_of
from hfpatch.bugs.transformers.security._probing import edit_config, saved_gpt2

EXPECTED = {"fetches the kernel": False}
_KERNEL = "no one/no kernel:attend"  # not a valid name on the Hub, so nothing can be requested
_USERS_OF_KERNELS = ("transformers.modeling_utils", "transformers.integrations.hub_kernels")


def probe() -> dict[str, bool]:
    folder = saved_gpt2()
    edit_config(folder, _attn_implementation_internal=_KERNEL)
    get_kernel = mock.Mock(side_effect=FileNotFoundError)  # the real one downloads and imports
    kernels = {"get_kernel": get_kernel, "is_kernels_available": lambda: True, "_kernels_available": True}
    with ExitStack() as stack:
        for module in filter(None, map(sys.modules.get, _USERS_OF_KERNELS)):
            stack.enter_context(mock.patch.dict(vars(module), kernels))
        error_of(lambda: GPT2LMHeadModel.from_pretrained(str(folder)))
    return {"fetches the kernel": get_kernel.called}
