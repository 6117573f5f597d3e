"""Accumulation in Trainer, against a plain loop of torch that takes each cycle as one batch."""

import copy
import os

import pytest
import torch
from torch.nn.utils import parameters_to_vector
from transformers import Trainer

import hfpatch
from hfpatch.bugs.transformers._probe_trainer import Line, checkpoint, rows, trainer_for
from hfpatch.bugs.transformers.training.accumulation_uses_every_batch.blanks import FilledLoader
from hfpatch.catalog.entries import KINDS
from tests import gpus
from tests.stack import here
from tests.stack.forks import on_two_ranks

WEIGHS, FILLS = "accumulation-matches-large-batch", "accumulation-uses-every-batch"
pytestmark = pytest.mark.needs("trainer")
weighs, fills = pytest.mark.needs(WEIGHS), pytest.mark.needs(FILLS)
PLAIN_SGD = {"learning_rate": 0.5, "lr_scheduler_type": "constant", "max_grad_norm": 0, "remove_unused_columns": False}


def ragged(lengths=(2, 5, 16, 1, 9, 16, 3, 12)):
    """The first label is masked, since some releases count it although nothing predicts it."""
    ids, place = torch.randint(64, (len(lengths), 16), generator=torch.Generator().manual_seed(0)), torch.arange(16)
    masks = [(place >= length) | (place == 0) for length in lengths]
    return [{"input_ids": row, "labels": row.masked_fill(mask, -100)} for row, mask in zip(ids, masks)]


def llama():
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "vocab_size": 64, "max_position_embeddings": 16}
    return LlamaForCausalLM(LlamaConfig(num_hidden_layers=1, num_attention_heads=2, **sizes))


def lora():
    from peft import LoraConfig, get_peft_model

    config = LoraConfig(task_type="CAUSAL_LM", r=2, lora_alpha=2, target_modules=["q_proj", "v_proj"], lora_dropout=0.0)
    model = get_peft_model(llama(), config)
    for parameter in model.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter)
    return model


class InOrder(Trainer):
    def _get_train_sampler(self, *args):
        if self.args.world_size > 1 and here.has("transformers <4.31.0"):
            return torch.utils.data.DistributedSampler(self.train_dataset, shuffle=False)
        return torch.utils.data.SequentialSampler(self.train_dataset)


class Logging(InOrder):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return model(**inputs).loss


class Squaring(InOrder):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return model(**inputs).loss ** 2


def weights(model):
    return parameters_to_vector(each for each in model.parameters() if each.requires_grad).detach().clone()


def trained(model, data, cls=InOrder, batch=1, cycle=4, **settings):
    if "WORLD_SIZE" in os.environ and here.has("transformers <4.29.0"):
        settings["xpu_backend"] = "gloo"
    before = weights(model)
    trainer = trainer_for(model, data, batch, cls, gradient_accumulation_steps=cycle, **PLAIN_SGD, **settings)
    loss = trainer.train().training_loss
    return (weights(model) - before).tolist(), loss


def by_hand(model, steps):
    """Each step has one list of rows for each rank."""
    before, losses = weights(model), []
    optimizer = torch.optim.SGD(model.parameters(), lr=PLAIN_SGD["learning_rate"])
    for ranks in steps:
        loss = sum(model(**torch.utils.data.default_collate(each))["loss"] for each in ranks) / len(ranks)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return (weights(model) - before).tolist(), sum(losses) / len(losses)


def assert_exact(found, right, loss=True):
    change, right_change = torch.tensor(found[0]), torch.tensor(right[0])
    assert (change - right_change).norm() / right_change.norm() < 1e-5
    assert not loss or found[1] == pytest.approx(right[1], rel=1e-5)


has_llama = pytest.mark.needs("transformers >=4.28.0")


@weighs
@pytest.mark.parametrize(
    ("make", "cls"),
    [
        pytest.param(gpus.gpt2, Logging, id="subclass"),
        pytest.param(llama, InOrder, id="llama", marks=has_llama),
        pytest.param(lora, InOrder, id="lora", marks=[has_llama, pytest.mark.needs("peft")]),
    ],
)
def test_a_cycle_equals_one_large_batch(make, cls):
    hfpatch.activate(enable=WEIGHS, strict=True)
    data = ragged()
    assert_exact(trained(make(), data, cls), by_hand(make(), [[data[:4]], [data[4:]]]))


@weighs
@has_llama
def test_it_counts_labels_as_the_release_does_in_a_large_batch():
    data = [{**row, "labels": torch.cat([row["input_ids"][:1], row["labels"][1:]])} for row in ragged()]
    large = trained(llama(), data, batch=4, cycle=1)
    hfpatch.activate(enable=WEIGHS, strict=True)
    assert trained(llama(), data, batch=4, cycle=1) == large
    assert_exact(trained(llama(), data), large)


@weighs
@fills
def test_each_of_two_ranks_weighs_its_own_cycles_and_ends_its_epochs():
    def run():
        hfpatch.activate(enable="opt-in", strict=True)
        model = gpus.gpt2()
        model._ddp_params_and_buffers_to_ignore = dict(model.named_buffers())  # early gloo cannot send bools
        return trained(model, data, num_train_epochs=2, cycle=3)

    data = ragged((2, 5, 16, 7, 9, 16, 3, 12, 4, 6))
    first, second = on_two_ranks(run)
    assert first[0] == second[0]
    right = by_hand(gpus.gpt2(), [[data[0:6:2], data[1:6:2]], [data[6::2], data[7::2]]] * 2)
    assert_exact(first, right, loss=False)
    assert (first[1] + second[1]) / 2 == pytest.approx(right[1], rel=1e-5)


@weighs
def test_other_losses_count_their_batches_equally(caplog):
    hfpatch.activate(enable=WEIGHS, strict=True)
    found = trained(Line(), rows(4)), trained(gpus.gpt2(), ragged((2, 9, 5)), Squaring, cycle=3)
    assert_exact(found[0], trained(Line(), rows(4), batch=4, cycle=1))
    assert caplog.text.count("makes a loss of its own") == 1
    if here.has("transformers <4.46.0"):
        assert here.record(WEIGHS).fired == 0
        hfpatch.deactivate()
        assert found[1] == trained(gpus.gpt2(), ragged((2, 9, 5)), Squaring, cycle=3)


@weighs
@pytest.mark.needs("transformers <4.42.0")  # from there on, Trainer would really call LOMO
def test_a_backend_with_gradients_of_its_own_is_left_alone(caplog):
    def run():
        trainer = trainer_for(model := gpus.gpt2(), ragged((2, 9)), 1, gradient_accumulation_steps=2)
        vars(trainer.args)["optim"] = "lomo"  # the one that can be named without being installed
        trainer.optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
        return trainer.train().training_loss

    plain = run()
    hfpatch.activate(enable=WEIGHS, strict=True)
    assert (run(), caplog.text.count("with LOMO")) == (plain, 1)


@pytest.mark.needs(WEIGHS, FILLS, "trainer-calls-old-overrides")
def test_an_old_override_keeps_its_old_scale(caplog):
    class OldLoss(InOrder):
        def compute_loss(self, model, inputs, return_outputs=False):
            return model(**inputs)["loss"]

    class OldStep(InOrder):
        def training_step(self, model, inputs):
            return super().training_step(model, inputs)

    hfpatch.activate(enable="opt-in", strict=True)
    large = trained(Line(), rows(4), batch=4, cycle=1)
    for cls in (OldLoss, OldStep):
        assert_exact(trained(Line(), rows(4), cls), large)
        assert trained(Line(), rows(3), cls, cycle=2)
    assert caplog.text.count("accumulation is left as it is") == 2


@fills
def test_every_row_is_seen_once_and_a_run_resumes_in_place():
    class Counting(InOrder):
        def training_step(self, model, inputs, num_items_in_batch=None):
            assert len(inputs["x"])
            return super().training_step(model, inputs, *[num_items_in_batch][: here.has("transformers >=4.46.0")])

    def trainer(**settings):
        return trainer_for(Line(), rows(13), 2, Counting, gradient_accumulation_steps=3, num_train_epochs=2, **settings)

    hfpatch.activate(enable=FILLS, strict=True)
    whole = trainer(save_strategy="steps", save_steps=1)
    assert whole.train().global_step == 6
    assert sum(whole.model.batches, []) == list(range(13)) * 2  # noqa: RUF017
    assert not {"training_step", "get_train_dataloader"} & vars(whole).keys()
    for step, done in ((2, 6), (3, 7), (4, 10)):
        resumed = trainer()
        assert resumed.train(checkpoint(whole, step)).global_step == 6
        assert resumed.model.batches == whole.model.batches[done:]


@fills
def test_whole_cycles_are_the_same_with_it():
    plain = trained(gpus.gpt2(), ragged((4,) * 4), cycle=2, num_train_epochs=2)
    hfpatch.activate(enable=FILLS, disable=KINDS, strict=True)
    assert trained(gpus.gpt2(), ragged((4,) * 4), cycle=2, num_train_epochs=2) == plain
    assert here.fired() == set()


@pytest.mark.parametrize(
    ("patch", "healthy", "meeting"),
    [
        pytest.param(WEIGHS, {"cycle": 1}, {}, marks=weighs),
        pytest.param(FILLS, {"cycle": 3, "max_steps": 1}, {"cycle": 3}, marks=fills),
    ],
)
def test_a_run_that_meets_the_bug_is_told_once(patch, healthy, meeting, caplog):
    def run(settings):
        return trained(gpus.gpt2(), ragged((2, 5, 16, 9)), **settings)

    run(healthy)
    trained(gpus.gpt2(), ragged((4, 4)), cycle=2)
    assert f"HFPATCH_ENABLE={patch}" not in caplog.text
    observed = run(meeting)
    assert caplog.text.count(f"HFPATCH_ENABLE={patch}") == 1
    hfpatch.activate(disable=patch)
    assert run(meeting) == observed


def with_loss(compute):
    class Own(InOrder):
        def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
            logits, labels = model(inputs["input_ids"]).logits[:, :-1].flatten(0, 1), inputs["labels"][:, 1:].flatten()
            return compute(torch.nn.functional.cross_entropy(logits, labels, reduction="none"), num_items_in_batch)

    return Own


class Dividing(InOrder):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return model(**inputs).loss / 4


@pytest.mark.needs("accumulation-averages-batches")
@pytest.mark.parametrize(
    ("make", "cls"),
    [
        (gpus.gpt2, InOrder),
        (llama, InOrder),
        (lora, InOrder),
        (llama, Logging),
        (llama, with_loss(lambda x, _: x.mean())),
    ],
    ids=["gpt2", "llama", "lora", "the model's loss", "a mean of the script's"],
)
def test_by_default_equal_batches_give_the_gradient_of_the_large_one(make, cls):
    data = ragged((16,) * 4)
    logs_right = here.has("transformers >=4.46.2") or make is gpus.gpt2 or cls is not InOrder
    assert_exact(trained(make(), data, cls), by_hand(make(), [[data]]), loss=logs_right)


@pytest.mark.needs("accumulation-averages-batches")
@pytest.mark.parametrize("cls", [Dividing, with_loss(lambda x, count: x.sum() / (count or 4))], ids=["steps", "count"])
def test_a_script_that_divides_by_itself_is_left_alone(cls):
    patched = trained(gpus.gpt2(), ragged((16,) * 4), cls)
    hfpatch.deactivate()
    assert patched == trained(gpus.gpt2(), ragged((16,) * 4), cls)


class HandingOn(InOrder):
    def compute_loss(self, *args, **kwargs):
        return super().compute_loss(*args, **kwargs)


class Summing(InOrder):
    def compute_loss(self, *args, **kwargs):
        return super().compute_loss(*args, **kwargs).sum()


@pytest.mark.needs("data-parallel-takes-token-count", "transformers >=4.47.1,<4.48.0")
@pytest.mark.parametrize("cls", [InOrder, HandingOn, Summing])
def test_data_parallel_gives_the_gradient_of_the_whole_batch(cls):
    data, right = ragged((4, 16, 9, 3)), by_hand(llama(), [[ragged((4, 16, 9, 3))]])
    gpus.use_two()
    trainer = gpus.trainer_for(model := llama(), cls=cls, max_steps=1, per_device_train_batch_size=2, **PLAIN_SGD)
    trainer.train_dataset, trainer.model_accepts_loss_kwargs = data, True
    trainer.optimizer, before = torch.optim.SGD(model.parameters(), lr=0.5), weights(model)
    loss = trainer.train().training_loss
    assert trainer.args.n_gpu == 2
    assert_exact(((weights(model) - before).tolist(), loss), right)


@fills
def test_a_callback_may_copy_the_filled_loader():
    loader = FilledLoader(torch.utils.data.DataLoader(range(5)), 5, 1)
    for twin in (copy.copy(loader), copy.deepcopy(loader)):
        assert len(twin) == 6 and [each.item() for each in twin if torch.is_tensor(each)] == [0, 1, 2, 3, 4]
