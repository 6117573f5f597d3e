"""Trainer gives DataParallel its token count as a tensor of one number, which cannot be divided among the GPUs.

Without a dimension that is an error. With one, only the first GPU gets arguments, and the rest of the batch is lost.
"""

from __future__ import annotations

from typing import Any

import torch

from hfpatch.patching.handle import Call, Patch

_COUNT = "num_items_in_batch"


def apply(patch: Patch) -> None:
    @patch.wrap("torch.nn.parallel.data_parallel:DataParallel.scatter")
    def scatter(call: Call) -> Any:
        count = (call.kwargs or {}).get(_COUNT)
        if not isinstance(count, torch.Tensor) or count.numel() != 1 or len(call.device_ids) < 2:
            return call.proceed()
        patch.fired()
        inputs, keywords = call.proceed(kwargs={name: each for name, each in call.kwargs.items() if name != _COUNT})
        # Trainer takes the mean of the replicas' losses.
        return inputs, tuple({**each, _COUNT: count.item() / len(keywords)} for each in keywords)
