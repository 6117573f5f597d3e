"""accelerate 1.0 has moved the data-loader options of Accelerator() into a configuration object."""

from __future__ import annotations

import dataclasses
from typing import Any

from accelerate import Accelerator
from accelerate.utils import DataLoaderConfiguration

from hfpatch.patching.handle import Original, Patch

_REFUSED = ("dispatch_batches", "even_batches", "use_seedable_sampler")


def apply(patch: Patch) -> None:
    # Not added to the signature: code that looks there before it chooses takes the new way, as it does today.
    @patch.wrap("accelerate.accelerator:Accelerator.__init__", lenient=True)
    def init(original: Original, self: Accelerator, *args: Any, **kwargs: Any) -> None:
        if any(name in kwargs for name in _REFUSED):
            # split_batches is still accepted, and ignored.
            options = {name: kwargs.pop(name) for name in (*_REFUSED, "split_batches") if name in kwargs}
            configuration = kwargs.get("dataloader_config") or DataLoaderConfiguration()
            kwargs["dataloader_config"] = dataclasses.replace(configuration, **options)
            patch.fired()
        original(self, *args, **kwargs)
