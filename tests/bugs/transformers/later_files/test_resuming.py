"""tests/later_files has real checkpoints. These are this version's, with the marks of a later one."""

import json

import pytest
import torch
import transformers

import hfpatch
from hfpatch.bugs.transformers.later_files._probing import LATER, rewrite

pytestmark = [pytest.mark.needs("trainer-resumes-later-checkpoint", "trainer", "transformers <4.38.0")]
ROWS = [{"x": torch.tensor([row, 1.0, -2.0])} for row in range(16)]


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.norm, self.head, self.seen = torch.nn.Linear(3, 3, bias=False), torch.nn.Linear(3, 1), []

    def forward(self, x):
        self.seen += x[:, 0].int().tolist()
        return {"loss": self.head(self.norm(x)).square().mean()}


class Later(transformers.Trainer):
    def _get_train_sampler(self):
        return torch.randperm(16, generator=torch.Generator().manual_seed(42)).tolist()

    def create_optimizer(self):
        spared = {"params": [self.model.norm.weight, self.model.head.bias], "weight_decay": 0.0}
        self.optimizer = torch.optim.AdamW([{"params": [self.model.head.weight]}, spared], 0.1, weight_decay=0.5)
        return self.optimizer


def run(folder, step=None, kind=transformers.Trainer, **options):
    settings = {"per_device_train_batch_size": 2, "max_steps": 8, "save_steps": 2, "disable_tqdm": True}
    args = transformers.TrainingArguments(str(folder), **settings, learning_rate=0.1, weight_decay=0.5, report_to=[])
    trainer = kind(Model(), args, train_dataset=ROWS, **options)
    trainer.train(step and str(folder / f"checkpoint-{step}"))
    return trainer.model


def later_run(folder, **callbacks):
    model, checkpoint = run(folder, kind=Later), folder / "checkpoint-2"
    rewrite(checkpoint, "trainer_state", stateful_callbacks=callbacks)
    rewrite(checkpoint, "config", transformers_version=LATER)
    random = torch.load(checkpoint / "rng_state.pth", weights_only=False)
    torch.save({key: each for key, each in random.items() if key != "data_order"}, checkpoint / "rng_state.pth")
    return model


@pytest.mark.share("ends")
def test_the_order_and_the_weight_decay_last_through_a_second_resume(tmp_path):
    whole = later_run(tmp_path)
    for step in (2, 4):  # the first writes the checkpoint of the second
        resumed = run(tmp_path, step)
        assert resumed.seen == whole.seen[2 * step :]
        assert all(map(torch.allclose, resumed.parameters(), whole.parameters()))


@pytest.mark.share("ends")
@pytest.mark.needs("torch <2.6.0")  # on a later one, these releases resume nothing without hfpatch
def test_its_own_checkpoint_resumes_without_hfpatch(tmp_path):
    later_run(tmp_path)
    run(tmp_path, 2)
    hfpatch.deactivate()
    assert len(run(tmp_path, 4).seen) == 8


def test_a_new_run_in_the_same_folder_keeps_its_own_order(tmp_path):
    later_run(tmp_path)
    run(tmp_path, 2)
    whole = run(tmp_path)
    resumed = run(tmp_path, 4)
    assert resumed.seen == whole.seen[8:]
    assert all(map(torch.allclose, resumed.parameters(), whole.parameters()))


def test_a_callback_keeps_its_count(tmp_path):
    class Counting(transformers.TrainerCallback):
        def __init__(self):
            self.count = 0

        def on_step_end(self, *arguments, **options):
            self.count += 1

    later_run(tmp_path, Counting={"args": {}, "attributes": {"count": 2}})
    for step in (2, 4):
        run(tmp_path, step, callbacks=[callback := Counting()])
        assert callback.count == 8
    assert "stateful_callbacks" not in json.loads((tmp_path / "checkpoint-4/trainer_state.json").read_text())
