"""accelerate 1.0 has moved the data-loader options of Accelerator() into a configuration object."""

import dataclasses
from typing import Any

from accelerate import utils

from hfpatch.patching.handle import Call, Patch

REFUSED = ("dispatch_batches", "even_batches", "use_seedable_sampler")


def with_loader_options(patch: Patch, call: Call, **changes: Any) -> None:
    """Goes on with a call of `Accelerator.__init__`."""
    options = {name: call.get(name) for name in REFUSED if name in call}
    is_ignored = call.get("split_batches") is True and not getattr(call.dataloader_config, "split_batches", False)
    if is_ignored or (options and call.get("split_batches") is False):  # it is still accepted
        options["split_batches"] = call.get("split_batches")
    if options:
        patch.fired()
        changes["dataloader_config"] = dataclasses.replace(
            call.dataloader_config or utils.DataLoaderConfiguration(), **options
        )
    call.without(*REFUSED).proceed(**changes)
    if options.keys() == {"split_batches"} and call.self.num_processes > 1:
        patch.notify("accelerate would ignore split_batches=True. It is honoured, so the ranks share each batch.")
