"""The time of a training step and the growth of memory, with hfpatch against without."""

from __future__ import annotations

import contextlib
import gc
import io
import json
import statistics
import tempfile
import time
import tracemalloc
from typing import Any, Callable

import torch
from accelerate import Accelerator
from transformers import Trainer, TrainingArguments

import hfpatch

ROWS = [{"x": torch.ones(4)}] * 64


class Tiny(torch.nn.Linear):
    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"loss": super().forward(x).pow(2).mean()}


def switch(patched: bool) -> None:
    if patched:
        hfpatch.activate(enable="opt-in", strict=True)
    else:
        hfpatch.deactivate()


def loop(accelerator: Accelerator) -> Callable[[int], None]:
    """Prepares, and returns a function that takes so many steps."""
    model = Tiny(4, 1)
    parts = model, torch.optim.SGD(model.parameters(), lr=0.01), torch.utils.data.DataLoader(ROWS, batch_size=8)
    model, optimizer, loader = accelerator.prepare(*parts)

    def steps(count: int) -> None:
        for _ in range(count // len(loader)):
            for batch in loader:
                with accelerator.accumulate(model):
                    accelerator.backward(model(**batch)["loss"])
                    optimizer.step()
                    optimizer.zero_grad()

    return steps


def percent_more(work: Callable[[], Any], pairs: int) -> float:
    """The median over short pairs, in alternating order, since the machine's speed drifts."""

    def seconds(patched: bool) -> float:
        switch(patched)
        work()  # switching has emptied the interpreter's caches
        start = time.process_time()
        work()
        return time.process_time() - start

    orders = [(pair % 2 == 0, pair % 2 == 1) for pair in range(pairs)]
    timings = [{patched: seconds(patched) for patched in order} for order in orders]
    return 100 * (statistics.median(each[True] / each[False] for each in timings) - 1)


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


def main() -> None:
    accelerator = Accelerator()
    steps = loop(accelerator)

    def rounds(count: int) -> None:
        for _ in range(count):
            loop(accelerator)
            accelerator.free_memory()

    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        args = TrainingArguments(folder, max_steps=64, report_to=[], disable_tqdm=True, optim="sgd", save_strategy="no")
        trainer = Trainer(Tiny(4, 1), args, train_dataset=ROWS)
        gc.freeze()  # or the collections in free_memory() would be most of the time
        figures = {"step-trainer": percent_more(trainer.train, 300)}
    figures["step-loop"] = percent_more(lambda: steps(16), 1000)
    figures["memory-steps"] = bytes_more(steps, 10_000)
    figures["memory-rounds"] = bytes_more(rounds, 1_000)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
