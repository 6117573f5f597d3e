"""Whether a schedule was planned in updates. Many scripts of the time make up for the bug, and plan it in batches."""

from __future__ import annotations

import functools
from typing import Any, Callable

from hfpatch.bugs.accelerate._prepared_loader import ITERATORS, Pass
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch

_LENGTH = "num_training_steps"  # in the schedules of transformers and diffusers


def schedule_length(scheduler: Any) -> int | None:
    lengths = [vars(scheduler).get(name) for name in ("T_max", "total_steps", "total_iters")]
    for function in vars(scheduler).get("lr_lambdas", ()):
        if isinstance(function, functools.partial):
            lengths.append(function.keywords.get(_LENGTH))
        elif _LENGTH in getattr(getattr(function, "__code__", None), "co_freevars", ()):
            lengths.append(function.__closure__[function.__code__.co_freevars.index(_LENGTH)].cell_contents)
    return next((int(each) for each in lengths if isinstance(each, (int, float)) and 0 < each < 2**63), None)


def counts_updates(length: int, batches: int, cycle: int) -> bool:
    """It is some epochs' updates, and can be neither some epochs' batches nor a number that somebody has typed."""
    updates = {-(-batches // cycle), batches // cycle} - {0}
    typed = (100, 10 * cycle)  # `max_train_steps * gradient_accumulation_steps` may fit the epochs by chance
    stretched = {batches, *typed, *(each * cycle for each in updates)} - {0}
    return any(length % each == 0 for each in updates) and all(length % each for each in stretched)


def overheard_epochs(patch: Patch) -> Callable[[], list[int]]:
    """Returns a function that gives the running loader's length, before and after prepare(), if the script has asked.

    len() is the user's code, so a patch never calls it.
    """
    heard: WeakMap[Any, list[int]] = WeakMap()
    running: list[int] = []

    @patch.wrap("torch.utils.data.dataloader:DataLoader.__len__")
    def __len__(call: Call) -> int:
        length = call.proceed()
        heard.setdefault(call.self, [0, 0])[0] = length
        return length

    @patch.wrap("accelerate.data_loader:prepare_data_loader")
    def prepare_data_loader(call: Call) -> Any:
        prepared = call.proceed()
        heard.setdefault(prepared, [0, 0])[1] = heard.get(call.dataloader, [0])[0]
        return prepared

    def iterate(call: Call) -> Any:
        nonlocal running
        running = heard.get(call.self, [])
        return call.proceed()

    for target in ITERATORS:
        patch.wrap(target, stage=Pass.PLACE)(iterate)
    return lambda: [each for each in running if each]
