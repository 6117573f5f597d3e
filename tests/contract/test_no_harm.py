"""A run that meets no bug is bit-identical with hfpatch, and what it writes does not depend on hfpatch."""

import hashlib
import os
import pickle
import random
import zipfile
from collections import Counter
from pathlib import Path

import numpy
import pytest
import torch
from accelerate import Accelerator
from transformers import BertConfig, BertForTokenClassification, Trainer, TrainingArguments, set_seed

import hfpatch
from tests.stack import here
from tests.stack.forks import FailedInFork, in_fork, on_two_ranks

pytestmark = [pytest.mark.unpatched, pytest.mark.share("ends")]

CALLS = Counter()  # into the user's objects


class Rows(torch.utils.data.Dataset):
    def __init__(self, count):
        self.ids = torch.randint(32, (count, 8), generator=torch.Generator().manual_seed(0))

    def __len__(self):
        CALLS["len"] += 1
        return len(self.ids)

    def __getitem__(self, index):
        CALLS["getitem"] += 1
        return {"input_ids": self.ids[index], "labels": self.ids[index]}


def count_forward(*_):
    CALLS["forward"] += 1


ROWS = Rows(32)


def model_with_dropout():
    set_seed(0)
    sizes = {"vocab_size": 32, "num_labels": 32, "hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 8}
    model = BertForTokenClassification(BertConfig(**sizes, num_hidden_layers=1, num_attention_heads=2))
    model.classifier.register_forward_hook(count_forward)
    return model


def fingerprint(model, *numbers):
    parts = {
        "weights": b"".join(each.detach().cpu().numpy().tobytes() for each in model.parameters()),
        "torch": torch.get_rng_state().numpy().tobytes(),
        "numpy": pickle.dumps(numpy.random.get_state()),
        "python": pickle.dumps(random.getstate()),
    }
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in parts.items()}
    return {"numbers": numbers, "calls": dict(CALLS), **digests}


def accelerator_run(folder, resume):
    accelerator = Accelerator(cpu=True, gradient_accumulation_steps=2)
    model = model_with_dropout()
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 0.9**step)
    loaders = [torch.utils.data.DataLoader(ROWS, batch_size=4, shuffle=shuffle) for shuffle in (True, False)]
    model, optimizer, scheduler, train, test = accelerator.prepare(model, optimizer, scheduler, *loaders)
    if resume:
        accelerator.load_state(resume)
    for batch in train:
        with accelerator.accumulate(model):
            accelerator.backward(model(**batch).loss)
            optimizer.step()
            scheduler.step()
            optimizer.zero_grad()
    model.eval()
    with torch.no_grad():
        losses = [accelerator.gather(model(**batch).loss[None]).tolist() for batch in test]
    accelerator.save_state(folder)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        torch.save(accelerator.unwrap_model(model), Path(folder, "whole-model.pt"))
    accelerator.free_memory()
    return fingerprint(model, losses)


def trainer_run(folder, resume):
    distributed = "WORLD_SIZE" in os.environ
    on_cpu = {"use_cpu": True} if here.has("transformers >=4.32.0") else {"no_cuda": True}
    if distributed and here.has("transformers <4.29.0"):
        on_cpu["xpu_backend"] = "gloo"
    args = TrainingArguments(
        folder,
        max_steps=8 if resume else 4,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        learning_rate=0.01,
        save_steps=4,
        optim="adamw_torch",
        report_to=[],
        disable_tqdm=True,
        **on_cpu,
    )
    assert args.world_size == (2 if distributed else 1)
    trainer = Trainer(model=model_with_dropout(), args=args, train_dataset=ROWS, eval_dataset=Rows(8))
    trainer.model_accepts_loss_kwargs = False  # or from transformers 5 on, BERT's gradient would be twice too large
    is_healthy = not (distributed and here.has("evaluated-model-syncs-ranks"))
    before = trainer.evaluate()["eval_loss"] if is_healthy else None
    loss = trainer.train(resume and f"{resume}/checkpoint-4").training_loss
    return fingerprint(trainer.model, before, loss, trainer.evaluate()["eval_loss"])


def contents(file):
    if not zipfile.is_zipfile(file):
        return file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("launch", [in_fork, on_two_ranks], ids=["one-process", "two-ranks"])
@pytest.mark.parametrize(
    "run",
    [
        pytest.param(accelerator_run, id="loop"),
        pytest.param(trainer_run, id="trainer", marks=pytest.mark.needs("trainer")),
    ],
)
def test_a_healthy_run_is_bit_identical_and_resumes_without_hfpatch(run, launch, tmp_path):
    def outcome(name, patched, resume=None):
        def process():
            if patched:
                hfpatch.activate(strict=True)
            result = run(str(tmp_path / name), resume and str(tmp_path / resume))
            assert here.fired() <= {"abandoned-dataloader-is-freed"}  # max_steps leaves the loop early
            assert ("applied" in here.states().values()) == patched
            return result

        return launch(process)

    assert outcome("with", patched=True) == outcome("without", patched=False)
    written = [file for file in (tmp_path / "with").rglob("*") if file.is_file()]
    assert {file.relative_to(tmp_path / "with") for file in written} == {
        file.relative_to(tmp_path / "without") for file in (tmp_path / "without").rglob("*") if file.is_file()
    }
    assert [file for file in written if b"hfpatch." in contents(file)] == []

    try:
        resumed = outcome("a", patched=False, resume="without")
    except FailedInFork as failure:
        assert "Weights only load failed" in str(failure)
        assert here.has("trainer-resumes-on-new-torch")
        return
    # These resumes are not healthy: the one loses its random state, the other shuffles its second epoch anew.
    loses_state = run is accelerator_run and here.has("load-state-restores-random-state")
    reshuffles = (run, launch) == (trainer_run, on_two_ranks) and here.has("transformers >=4.31.0,<4.34.0")
    if not (loses_state or reshuffles):
        assert outcome("b", patched=True, resume="with") == resumed
    assert outcome("c", patched=False, resume="with") == resumed
