"""accelerate 1.0 has moved the data-loader options of Accelerator() into a configuration object."""

from __future__ import annotations

import dataclasses
import inspect
from typing import Any

from accelerate import Accelerator
from accelerate.utils import DataLoaderConfiguration

from hfpatch.patching.handle import Call, Patch

_REFUSED = ("dispatch_batches", "even_batches", "use_seedable_sampler")


def apply(patch: Patch) -> None:
    accepted = inspect.signature(Accelerator.__init__).parameters
    patch.only_if("even_batches" not in accepted, "Accelerator() still has the arguments")

    # Not added to the signature: code that looks there before it chooses takes the new way, as it does without hfpatch.
    @patch.wrap("accelerate.accelerator:Accelerator.__init__", lenient=True)
    def init(call: Call) -> Any:
        if not any(name in call for name in _REFUSED):
            return call.proceed()
        patch.fired()
        options = {name: call.get(name) for name in _REFUSED if name in call}
        if isinstance(call.get("split_batches"), bool):  # still accepted, and ignored
            options["split_batches"] = call.get("split_batches")
        configuration = dataclasses.replace(call.dataloader_config or DataLoaderConfiguration(), **options)
        return call.without(*_REFUSED).proceed(dataloader_config=configuration)
