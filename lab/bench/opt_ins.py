"""Each opt-in that the stack needs, on a tiny run in which it acts, against that run without hfpatch."""

from __future__ import annotations

import contextlib
import functools
import importlib
import io
import json
import sys
import tempfile
from typing import Any

import torch
from accelerate import Accelerator, utils
from safetensors.torch import save_file
from torch import nn
from torch.utils.data import DataLoader
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, modeling_utils

import hfpatch
from hfpatch.bugs.accelerate._probe_loaders import as_first_of_two_ranks
from hfpatch.catalog.matrix import load_matrix
from lab.bench import segments
from lab.bench.training import BATCH, Tiny

_IDS = torch.arange(8)
_RAGGED = [{"input_ids": _IDS, "labels": _IDS.masked_fill(length <= _IDS, -100)} for length in (3, 5, 8, 8)]


class TinyForCausalLM(nn.Embedding):
    def forward(self, input_ids: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"loss": nn.functional.cross_entropy(super().forward(input_ids)[0, :-1], labels[0, 1:])}


@functools.lru_cache(maxsize=None)
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _train(model: nn.Module, rows: list[Any], resume: bool = False, **settings: Any) -> None:
    quiet = {"report_to": [], "disable_tqdm": True, "optim": "sgd", "save_strategy": "no", "num_train_epochs": 1}
    args = TrainingArguments(_folder().name, **{**quiet, **settings})
    Trainer(model, args, train_dataset=rows).train(resume)


def accumulated_tiny(steps: int) -> None:
    _train(TinyForCausalLM(8, 8), _RAGGED * steps, per_device_train_batch_size=1, gradient_accumulation_steps=4)


def accumulated_gpt2(steps: int) -> None:
    model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_positions=8, n_embd=32, n_layer=2, n_head=2))
    _train(model, _RAGGED * (steps // 4), per_device_train_batch_size=1, gradient_accumulation_steps=4)


def short_last_cycle(epochs: int) -> None:
    """Seven batches in cycles of four: without hfpatch, Trainer plans one update for each epoch."""
    _train(Tiny(4, 1), BATCH * 7, gradient_accumulation_steps=4, num_train_epochs=epochs)


def resumed_with_other_batch(resumes: int) -> None:
    _train(Tiny(4, 1), BATCH * 2, per_device_train_batch_size=16, save_strategy="steps", save_steps=1)
    for _ in range(resumes // 4):
        _train(Tiny(4, 1), BATCH * 2, resume=True, max_steps=2)


def accumulating_loop(steps: int) -> None:
    accelerator, model = Accelerator(gradient_accumulation_steps=4), Tiny(4, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    optimizer, scheduler = accelerator.prepare(optimizer, torch.optim.lr_scheduler.StepLR(optimizer, 100))
    for _ in range(4 * steps):
        with accelerator.accumulate(model):
            accelerator.backward(model(torch.ones(8, 4))["loss"])
            optimizer.step()
            scheduler.step()
            optimizer.zero_grad()


def shuffled_loaders(loaders: int) -> None:
    for _ in range(loaders):
        list(as_first_of_two_ranks(DataLoader(BATCH * 16, batch_size=8, shuffle=True)))


def reductions(calls: int) -> None:
    accelerator = Accelerator()
    for _ in range(calls):
        accelerator.reduce(torch.ones(2))


def loaded_tensors(tensors: int) -> None:
    for _ in range(tensors):
        value = torch.ones(64, 64, dtype=torch.bfloat16)
        utils.set_module_tensor_to_device(nn.Linear(64, 64, device="meta"), "weight", "cpu", value=value)


def loaded_files(files: int) -> None:
    file = f"{_folder().name}/model.safetensors"
    save_file({"weight": torch.ones(64, 64)}, file, {"format": "pt"})
    for _ in range(files):
        modeling_utils.load_state_dict(file)


def its_probe(patch_id: str) -> segments.Work:
    """For those that act once, as a model is planned or placed."""
    [entry] = [each for each in load_matrix().patches if each.id == patch_id]

    def work(times: int) -> None:
        for _ in range(times // 4):
            importlib.import_module(f"{entry.package}.probe").probe()

    return work


# By the opt-in's id, and what follows a slash.
WORKS = {
    "accumulation-matches-large-batch": accumulated_tiny,
    "accumulation-matches-large-batch/gpt2": accumulated_gpt2,
    "accumulation-uses-every-batch": short_last_cycle,
    "resume-takes-new-batch-size": resumed_with_other_batch,
    "zero-grad-sets-none": accumulating_loop,
    "shuffle-follows-seed": shuffled_loaders,
    "reduce-keeps-shape": reductions,
    "keep-checkpoint-dtype": loaded_tensors,
    "set-tensor-checks-shape": loaded_tensors,
    "safetensors-only": loaded_files,
}
_ONLY_REFUSES = ("set-tensor-checks-shape", "safetensors-only")  # they check each time, and count only an error


def _measure(name: str) -> list[str | None]:
    patch_id = name.partition("/")[0]

    def switch(patched: bool) -> None:
        hfpatch.activate(enable=patch_id, disable=("crash", "wrong-result", "security"), strict=True)
        if not patched:
            hfpatch.deactivate()

    def fired() -> int:
        return next(each.fired for each in hfpatch.status() if each.id == patch_id)

    before = fired()
    labels = segments.count(name, WORKS.get(name) or its_probe(name), switch, (4, 20))
    if fired() == before and patch_id not in _ONLY_REFUSES:
        sys.exit(f"{patch_id} did not act in its run")
    return labels


def main(names: list[str]) -> None:
    labels = []
    with contextlib.redirect_stdout(io.StringIO()):
        for name in names:
            (WORKS.get(name) or its_probe(name))(8)  # fills the caches
        segments.start_counting()
        for name in names:
            labels += _measure(name)
    print(json.dumps(labels))


if __name__ == "__main__":
    main(sys.argv[1:])
