"""The cost of a training step and the growth of memory, with hfpatch against without."""

from __future__ import annotations

import contextlib
import functools
import gc
import io
import itertools
import json
import sys
import tempfile
import tracemalloc
from typing import Any, Callable

import torch
from accelerate import Accelerator
from transformers import Trainer, TrainingArguments

import hfpatch
from lab.bench import segments

BATCH = [{"x": torch.ones(4)}] * 8
SHORT_EPOCH = 8  # in steps


class Tiny(torch.nn.Linear):
    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"loss": super().forward(x).pow(2).mean()}


def switch(patched: bool, opt_ins: bool = True) -> None:
    if patched:
        hfpatch.activate(enable="opt-in" if opt_ins else (), strict=True)
    else:
        hfpatch.deactivate()


def loop(accelerator: Accelerator, epoch: int = SHORT_EPOCH) -> Callable[[int], None]:
    """Prepares, and returns a function that takes so many steps."""
    model = Tiny(4, 1)
    loader = torch.utils.data.DataLoader(BATCH * epoch, batch_size=len(BATCH))
    model, optimizer, loader = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.01), loader)

    def steps(count: int) -> None:
        for _ in range(count // len(loader)):
            for batch in loader:
                with accelerator.accumulate(model):
                    accelerator.backward(model(**batch)["loss"])
                    optimizer.step()
                    optimizer.zero_grad()

    return steps


def bytes_more(work: Callable[[int], Any], count: int) -> int:
    def growth(patched: bool) -> int:
        switch(patched)
        tracemalloc.start()
        work(count // 10)
        gc.collect()
        before = tracemalloc.get_traced_memory()[0]
        work(count)
        gc.collect()
        after = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return after - before

    growth(False)  # fills torch's and Python's own caches
    return growth(True) - growth(False)


def memory() -> None:
    accelerator = Accelerator()
    steps = loop(accelerator)

    def rounds(count: int) -> None:
        for _ in range(count):
            loop(accelerator)
            accelerator.free_memory()

    gc.freeze()  # or the collections in free_memory() would be most of the time
    print(json.dumps({"memory-steps": bytes_more(steps, 10_000), "memory-rounds": bytes_more(rounds, 1_000)}))


def step_segments() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        args = TrainingArguments(folder, report_to=[], disable_tqdm=True, optim="sgd", save_strategy="no")

        def with_trainer(count: int, epoch: int, accumulation: int = 1) -> None:
            args.max_steps, args.gradient_accumulation_steps = count, accumulation
            Trainer(Tiny(4, 1), args, train_dataset=BATCH * epoch).train()

        works: dict[str, Callable[[int], None]] = {
            "step-loop": lambda count: loop(Accelerator(), count)(count),
            "step-trainer": lambda count: with_trainer(count, count),
            "short-epochs": lambda count: with_trainer(count, SHORT_EPOCH),
            "accumulating": lambda count: with_trainer(count, 4 * count, accumulation=4),
        }
        by_default = functools.partial(switch, opt_ins=False)
        for work, patched in itertools.product(works.values(), (True, False)):
            by_default(patched)
            work(300)  # until the allocators and caches have settled
        segments.start_counting()
        sizes = {name: (8, 40) if name == "accumulating" else (32, 160) for name in works}
        labels = [each for name, work in works.items() for each in segments.count(name, work, by_default, sizes[name])]
    print(json.dumps(labels))


if __name__ == "__main__":
    {"memory": memory, "steps": step_segments}[sys.argv[1]]()
