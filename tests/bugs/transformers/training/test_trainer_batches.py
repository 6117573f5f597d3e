"""Which rows Trainer takes, and how many at a time."""

import json
import os
import pickle
from pathlib import Path

import pytest
import torch
from transformers import Trainer, TrainerCallback

import hfpatch
from hfpatch.bugs.transformers._probe_trainer import Line, checkpoint, rows, trainer_for
from tests.stack import here
from tests.stack.forks import on_two_ranks

needs = pytest.mark.needs
pytestmark = needs("trainer")
SAVING = {"save_strategy": "steps", "save_steps": 1}


class OwnLoop(Trainer):
    """As if it had a copy of the loop: no patch on Trainer's own method is reached."""

    _inner_training_loop = Trainer._inner_training_loop


def order(seed, epochs, count=8):
    """That of the fixed releases."""
    shuffles = (torch.randperm(count, generator=torch.Generator().manual_seed(seed + each)) for each in range(epochs))
    return torch.cat(list(shuffles))


@needs("data-seed-sets-order")
def test_data_seed_gives_the_fixed_order_and_resumes_in_it():
    whole = trainer_for(Line(), rows(8), 4, data_seed=7, num_train_epochs=3, **SAVING)
    whole.train()
    resumed = trainer_for(Line(), rows(8), 4, data_seed=7, num_train_epochs=3)
    resumed.train(checkpoint(whole, 3))
    assert whole.model.batches == order(7, 3).view(-1, 4).tolist()
    assert resumed.model.batches == whole.model.batches[3:]
    assert not any(type(each).__module__.startswith("hfpatch") for each in whole.callback_handler.callbacks)


@needs("data-seed-sets-order")
def test_a_run_that_began_without_the_seed_resumes_without_it():
    def resumed():
        trainer = trainer_for(Line(), rows(8), data_seed=7)
        trainer.train(checkpoint(first, 1))
        return trainer.model.batches

    hfpatch.deactivate()
    first = trainer_for(Line(), rows(8), data_seed=7, **SAVING)
    first.train()
    without = resumed()
    hfpatch.activate(strict=True)
    assert resumed() == without


@needs("data-seed-sets-order")
def test_a_seeded_run_pickles_without_hfpatch():
    class Pickling(TrainerCallback):
        def on_step_end(self, args, state, control, train_dataloader, **others):
            pickled.append(pickle.dumps(train_dataloader.batch_sampler))

    pickled, trainer = [], trainer_for(Line(), rows(2), data_seed=7)
    trainer.add_callback(Pickling())
    trainer.train()
    assert b"hfpatch" not in pickled[0] and sorted(*pickle.loads(pickled[0])) == [0, 1]


@needs("resume-counts-batches")
@pytest.mark.share("named")
@pytest.mark.parametrize(("batches", "cycle"), [(7, 2), (11, 4)])
def test_a_run_whose_cycles_do_not_divide_the_epoch_resumes_at_each_step_with_the_next_batch(batches, cycle):
    class Noting(TrainerCallback):
        def on_save(self, args, state, control, model, **others):
            done[state.global_step] = len(model.batches)

    def trainer(**settings):
        return trainer_for(Line(), rows(batches), 1, gradient_accumulation_steps=cycle, num_train_epochs=3, **settings)

    done, whole = {}, trainer(**SAVING)
    whole.add_callback(Noting())
    last = whole.train().global_step
    for step in range(1, last):
        resumed = trainer()
        resumed.train(f"{whole.args.output_dir}/checkpoint-{step}")
        seen, right = resumed.model.batches, whole.model.batches[done[step] :]
        assert seen and seen[: len(right)] == right[: len(seen)], step
        assert resumed.args.gradient_accumulation_steps == cycle
        assert here.has("transformers >=4.46.2") or (seen, resumed.state.global_step) == (right, last)


@needs("data-seed-sets-order")
def test_two_ranks_share_the_order_whatever_their_own_seeds():
    def run():
        model = Line()
        trainer_for(model, rows(8), data_seed=7, seed=int(os.environ["RANK"]), num_train_epochs=2).train()
        return model.batches

    batches = order(7, 2).view(-1, 2).tolist()
    assert on_two_ranks(run) == [batches[0::2], batches[1::2]]


@needs("batch-size-retry-plans-anew")
def test_a_retry_has_the_rates_of_a_run_that_began_at_that_size():
    def rates(batch, **settings):
        trainer = trainer_for(Line(limit=2), rows(16), batch, OwnLoop, warmup_ratio=0.25, logging_steps=1, **settings)
        trainer.train()
        return [entry["learning_rate"] for entry in trainer.state.log_history if "loss" in entry]

    direct = rates(2, auto_find_batch_size=True)
    assert here.fired() == set()
    assert rates(8, auto_find_batch_size=True) == direct


@needs("batch-size-retry-plans-anew")
def test_a_retry_keeps_the_users_own_scheduler():
    trainer = trainer_for(Line(limit=1), rows(2), auto_find_batch_size=True)
    own = trainer.lr_scheduler = torch.optim.lr_scheduler.StepLR(trainer.create_optimizer(), 1)
    trainer.train()
    assert trainer.lr_scheduler is own


@needs("resume-keeps-found-batch-size")
def test_a_resumed_search_ends_at_the_saved_size_and_writes_no_new_field():
    def trainer(limit=2, **settings):
        return trainer_for(Line(limit), rows(15), 8, OwnLoop, auto_find_batch_size=True, **settings)

    def resumed(step, **settings):
        again = trainer(**settings)
        return again.train(checkpoint(first, step)).global_step, len(again.model.batches)

    first = trainer(**SAVING)
    first.train()
    assert "train_batch_size" not in json.loads(Path(checkpoint(first, 5), "trainer_state.json").read_text())
    assert (resumed(1), resumed(8)) == ((8, 7), (8, 0))
    assert resumed(5) == resumed(5, limit=8) == (8, 3)
    assert resumed(1, limit=8) == (8, 7)


@needs("resume-takes-new-batch-size")
def test_only_a_search_takes_the_checkpoints_batch_size():
    hfpatch.activate(enable="resume-takes-new-batch-size", strict=True)

    def resumed(batch, **settings):
        trainer = trainer_for(Line(), rows(8), batch, OwnLoop, **settings)
        trainer.train(resume_from_checkpoint=checkpoint(first, 1))
        assert "_inner_training_loop" not in vars(trainer)
        return len(trainer.model.batches[0])

    first = trainer_for(Line(), rows(8), 2, **SAVING)
    first.train()
    assert (resumed(2), resumed(4, auto_find_batch_size=True)) == (2, 2)
    assert here.record("resume-takes-new-batch-size").fired == 0
    assert resumed(4) == 4


@needs("resume-takes-new-batch-size")
@pytest.mark.parametrize(("batch", "cycle"), [(1, 1), (8, 1), (2, 2)])
def test_another_batch_size_trains_on_the_samples_that_remain(batch, cycle, caplog):
    def resumed():
        trainer = trainer_for(Line(), rows(24), batch, num_train_epochs=2, gradient_accumulation_steps=cycle)
        trainer.train(checkpoint(first, 8))
        return trainer.model.batches

    first = trainer_for(Line(), rows(24), 4, num_train_epochs=2, **SAVING)
    first.train()
    assert set(map(len, resumed())) <= {4}
    assert caplog.text.count("HFPATCH_ENABLE=resume-takes-new-batch-size") == 1
    hfpatch.activate(enable="resume-takes-new-batch-size", strict=True)
    assert list(map(len, resumed())) == [batch] * (16 // batch)
