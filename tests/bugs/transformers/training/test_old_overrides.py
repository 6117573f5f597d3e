"""A subclass from before transformers 4.46 trains as it did then: each batch's mean, over the accumulation steps."""

import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

import hfpatch
from hfpatch.catalog.entries import KINDS
from tests.idioms import toys
from tests.stack import here

pytestmark = pytest.mark.needs("trainer-calls-old-overrides")

TOKENS = torch.randint(16, (4, 8), generator=torch.Generator().manual_seed(0))
ROWS = [
    {"input_ids": row, "labels": row.masked_fill(torch.arange(8) >= n, -100)} for row, n in zip(TOKENS, (8, 2, 5, 3))
]


def model():
    torch.manual_seed(0)
    sizes = {"vocab_size": 16, "n_positions": 8, "n_embd": 8, "n_layer": 1, "n_head": 1}
    return GPT2LMHeadModel(GPT2Config(**sizes, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0))


class OwnLoss(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        outputs = model(**inputs)
        return (outputs.loss, outputs) if return_outputs else outputs.loss


class InheritedLoss(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        return super().compute_loss(model, inputs, return_outputs)


class InheritedStep(Trainer):
    def training_step(self, model, inputs):
        return super().training_step(model, inputs)


class OwnStep(Trainer):
    def training_step(self, model, inputs):
        loss = self.compute_loss(model, self._prepare_inputs(inputs))
        self.accelerator.backward(loss)
        return loss.detach() / self.args.gradient_accumulation_steps


class Llava(OwnLoss, InheritedStep):
    def _get_train_sampler(self):
        return torch.utils.data.SequentialSampler(self.train_dataset)

    def _save_checkpoint(self, model, trial, metrics=None):
        super()._save_checkpoint(model, trial, metrics)

    def log(self, logs):
        super().log(logs)


def trainer_of(cls, folder):
    settings = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 4, "max_grad_norm": 0, "max_steps": 1}
    args = TrainingArguments(str(folder), logging_steps=1, save_steps=1, report_to=[], use_cpu=True, **settings)
    trainer = cls(model=model(), args=args, train_dataset=ROWS, eval_dataset=ROWS)
    trainer.optimizer = torch.optim.SGD(trainer.model.parameters(), lr=1)
    return trainer


@pytest.mark.parametrize("cls", [OwnLoss, InheritedLoss, InheritedStep, OwnStep, Llava])
def test_gradients_and_logged_loss(cls, tmp_path):
    expected = model()
    loss = sum(expected(**{name: each[None] for name, each in row.items()}).loss for row in ROWS) / 4
    loss.backward()
    trainer = trainer_of(cls, tmp_path)
    assert trainer.train().training_loss == pytest.approx(loss.item(), rel=1e-5)
    for found, before in zip(trainer.model.parameters(), expected.parameters()):
        assert torch.allclose(found, before - before.grad, atol=1e-6)
    assert trainer.evaluate()["eval_loss"] > 0
    assert (tmp_path / "checkpoint-1").is_dir()
    assert not {"log", "compute_loss", "training_step", "backward"} & {*vars(trainer), *vars(trainer.accelerator)}


def test_a_loader_can_be_asked_for_outside_training(tmp_path):
    loader = trainer_of(Llava, tmp_path).get_train_dataloader()
    assert torch.equal(torch.cat([batch["input_ids"] for batch in loader]), TOKENS)


def test_a_subclass_of_today_gets_the_count(tmp_path):
    counts = []

    class Modern(Trainer):
        def compute_loss(self, model, inputs, **kwargs):
            counts.append(list(kwargs))
            return super().compute_loss(model, inputs, **kwargs)

    trainer_of(Modern, tmp_path).train()
    assert counts == [["num_items_in_batch"]] * 4
    assert "trainer-calls-old-overrides" not in here.fired()


def test_a_method_whose_name_trainer_has_taken_serves_both(tmp_path):
    class Dpo(Trainer):
        def get_batch_samples(self, model, batch):
            return "generated"

    trainer = trainer_of(Dpo, tmp_path)
    assert trainer.train().training_loss == trainer_of(Trainer, tmp_path).train().training_loss
    assert trainer.get_batch_samples(trainer.model, ROWS[0]) == "generated"


def test_a_decorated_old_override_is_called_in_the_old_way(tmp_path):
    class Decorated(Trainer):
        @torch.enable_grad()
        def compute_loss(self, model, inputs, return_outputs=False):
            return model(**inputs).loss

    assert trainer_of(Decorated, tmp_path).train().training_loss == trainer_of(OwnLoss, tmp_path).train().training_loss


@pytest.mark.unpatched
def test_a_trainer_without_a_hash_trains(tmp_path):
    class Comparing(Trainer):
        def __eq__(self, other):
            return self is other

    hfpatch.activate(enable="trainer-calls-old-overrides", disable=KINDS, strict=True)
    assert Comparing(toys.Net(), toys.arguments(str(tmp_path)), None, toys.Rows(4)).train().global_step == 2
