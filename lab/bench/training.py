"""The cost of a training step and the growth of memory, with hfpatch against without."""

from __future__ import annotations

import contextlib
import gc
import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from typing import Any, Callable

import torch
from accelerate import Accelerator
from transformers import Trainer, TrainingArguments

import hfpatch

BATCH = [{"x": torch.ones(4)}] * 8
SHORT_EPOCH = 8  # in steps


class Tiny(torch.nn.Linear):
    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"loss": super().forward(x).pow(2).mean()}


def switch(patched: bool, opt_ins: bool = True) -> None:
    if patched:
        # That one saves work, which would hide what the others cost.
        hfpatch.activate(enable="opt-in" if opt_ins else (), disable="zero-grad-sets-none", strict=True)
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
    """Runs under callgrind, which writes out its count of instructions at each getppid()."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        args = TrainingArguments(folder, report_to=[], disable_tqdm=True, optim="sgd", save_strategy="no")

        def with_trainer(count: int, epoch: int) -> None:
            args.max_steps = count
            Trainer(Tiny(4, 1), args, train_dataset=BATCH * epoch).train()

        works: dict[str, Callable[[int], None]] = {
            "step-loop": lambda count: loop(Accelerator(), count)(count),
            "step-trainer": lambda count: with_trainer(count, count),
            "short-epochs": lambda count: with_trainer(count, SHORT_EPOCH),
            "opt-ins": lambda count: with_trainer(count, count),
        }
        for (name, work), patched in itertools.product(works.items(), (True, False)):
            switch(patched, opt_ins=name == "opt-ins")
            work(300)  # until the allocators and caches have settled
        gc.freeze()
        gc.disable()  # where a collection falls is chance
        subprocess.run(["callgrind_control", "--instr=on", str(os.getpid())], check=True, capture_output=True)
        labels = []
        for (name, work), patched in itertools.product(works.items(), (False, True, True, False)):
            switch(patched, opt_ins=name == "opt-ins")
            # The longer run less the shorter one is the cost of the steps alone. The first warms up.
            for label, count in ((None, 8), ("short", 32), ("long", 160)):
                gc.collect()
                os.getppid()
                work(count)
                os.getppid()
                labels += [None, label and f"{name} {patched} {label}"]
    print(json.dumps(labels))


if __name__ == "__main__":
    {"memory": memory, "steps": step_segments}[sys.argv[1]]()
