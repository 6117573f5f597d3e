"""Times get_balanced_memory() and infer_auto_device_map() on 8 simulated GPUs, for each given folder of accelerate.

Each release gets a fork, and takes turns with a fork that has the newest one, so that both meet the same load.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import multiprocessing
import sys
import time
from multiprocessing.connection import Connection
from typing import Any, Callable, Iterator

import torch
from torch import nn

from lab.bench.planning_limits import is_over

TENSORS = 10_000
GPUS = 8
FEWEST_TURNS, MOST_TURNS = 2, 6


class Block(nn.Module):
    def __init__(self, layers: int, has_mask: bool) -> None:
        super().__init__()
        self.parts = nn.ModuleList(nn.Sequential(nn.Linear(64, 64), nn.Linear(64, 64)) for _ in range(layers // 2))
        if has_mask:
            self.register_buffer("mask", torch.ones(32, 32, dtype=torch.bool))


def language_model(blocks: int, layers: int, has_mask: bool = False, tied: bool = False) -> nn.Module:
    model = nn.Module()
    model.embedding = nn.Embedding(256, 64)
    model.blocks = nn.ModuleList(Block(layers, has_mask) for _ in range(blocks))
    model.head = nn.Linear(64, 256, bias=False)
    if tied:
        model.head.weight = model.embedding.weight
    return model


# For a number of tensors: the model, and its no-split classes.
SHAPES: dict[str, Callable[[int], tuple[nn.Module, list[str]]]] = {
    "deep, tied, masks": lambda tensors: (language_model(tensors // 13, 6, has_mask=True, tied=True), ["Block"]),
    "experts": lambda tensors: (language_model(tensors // 100, 50), ["Block"]),
    "splittable": lambda tensors: (language_model(tensors // 20, 10), []),
}


def serve(pipe: Connection, folder: str | None, models: dict[Any, Any]) -> None:
    """Answers a model's key with the seconds that planning it takes. Without a folder: the newest, unpatched."""
    if folder is not None:
        sys.path.insert(0, folder)
        importlib.import_module("hfpatch").activate(strict=True)
    from accelerate.utils import modeling

    assert modeling.__file__.startswith(folder or "")
    for key in iter(pipe.recv, None):
        model, no_split = models[key]
        gc.collect()
        gc.freeze()  # or a collection would walk the other models too
        start = time.process_time()
        shares = modeling.get_balanced_memory(model, no_split_module_classes=no_split)
        plan = modeling.infer_auto_device_map(model, shares, no_split_module_classes=no_split)
        pipe.send(time.process_time() - start)
        assert GPUS // 2 < len(set(plan.values())) <= GPUS, plan


@contextlib.contextmanager
def timer(folder: str | None, models: dict[Any, Any]) -> Iterator[Callable[[Any], float]]:
    context = multiprocessing.get_context("fork")
    near, far = context.Pipe()
    child = context.Process(target=serve, args=(far, folder, models), daemon=True)
    child.start()
    far.close()

    def seconds(key: Any) -> float:
        near.send(key)
        return near.recv()

    yield seconds
    near.send(None)
    child.join()
    assert child.exitcode == 0


def main(folders: list[str]) -> None:
    with torch.device("meta"):
        models = {(shape, size): build(size) for shape, build in SHAPES.items() for size in (TENSORS, TENSORS // 10)}
    importlib.import_module("torch._dynamo")  # as transformers does. hfpatch then has more to do for each call
    importlib.import_module("tests.simgpu").install(GPUS)
    with timer(None, models) as newest:
        for folder in folders:
            with timer(folder, models) as patched:
                figures: dict[str, dict[str, float]] = {}
                for shape in SHAPES:
                    large, small = (shape, TENSORS), (shape, TENSORS // 10)
                    patched(small)  # the first call loads the patches
                    turns: list[tuple[float, float, float]] = []
                    # More turns where noise may have decided. Ten small runs meet as much of it as a large one.
                    while len(turns) < FEWEST_TURNS or (is_over(figures[shape]) and len(turns) < MOST_TURNS):
                        turns.append((sum(patched(small) for _ in range(10)) / 10, patched(large), newest(large)))
                        best_small, best, best_newest = map(min, zip(*turns))
                        figures[shape] = {"time": best / best_newest, "growth": best / best_small}
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
