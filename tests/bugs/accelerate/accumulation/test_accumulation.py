import itertools

import pytest
import torch
from accelerate import Accelerator, utils
from torch import nn
from transformers import get_linear_schedule_with_warmup

from hfpatch.bugs.accelerate._probe_updates import updates_in
from tests.stack import here
from tests.stack.forks import on_two_ranks
from tests.stack.loops import Stream, alone_and_with_all, on_cpu, prepare, untouched

KINDS_OF_LOADER = list(itertools.product((range, Stream), (False, True)))


@pytest.mark.needs("accumulation-survives-evaluation")
def test_an_evaluation_leaves_the_cycles_alone():
    accelerator = on_cpu(gradient_accumulation_steps=4)

    def evaluating_between_epochs():
        train, test = prepare(range(6)), prepare(range(2))
        return [(updates_in(accelerator, train), len(list(test))) for _ in range(2)]

    assert untouched(evaluating_between_epochs) == [([4, 6], 2)] * 2
    for _ in alone_and_with_all("accumulation-survives-evaluation"):
        for dataset, dispatch in KINDS_OF_LOADER:
            train, test = prepare(dataset(10), dispatch), prepare(dataset(2), dispatch)
            assert updates_in(accelerator, train, after=lambda _, test=test: list(test)) == [4, 8, 10]
            assert updates_in(accelerator, range(8)) == [4, 8]  # batches that come from no prepared loader


@pytest.mark.needs("accumulation-survives-evaluation", "accelerate >=0.17.1")
def test_an_evaluation_leaves_the_outer_loops_remainder_alone():
    def rank():
        accelerator = on_cpu()
        for _ in alone_and_with_all("accumulation-survives-evaluation"):
            outer, inner, seen = prepare(range(11), batch_size=2), prepare(range(5), batch_size=2), []
            for batch in outer:
                list(inner)
                seen += accelerator.gather_for_metrics(batch).tolist()
            assert seen == list(range(11))

    on_two_ranks(rank)


@pytest.mark.needs("accumulation-survives-second-epoch")
def test_every_epoch_has_the_same_cycles_and_samples():
    accelerator = on_cpu()
    plain = prepare(range(3))
    untouched(lambda: [updates_in(accelerator, plain) for _ in range(2)])

    accelerator = on_cpu(gradient_accumulation_steps=4)
    for _ in alone_and_with_all("accumulation-survives-second-epoch"):
        for dataset, dispatch in KINDS_OF_LOADER:
            loader = prepare(dataset(19), dispatch, batch_size=2)
            assert [updates_in(accelerator, loader) for _ in range(3)] == [[4, 8, 10]] * 3
            assert sum(len(accelerator.gather_for_metrics(batch)) for batch in loader) == 19


@pytest.mark.needs("sync-each-batch-accumulates")
def test_sync_each_batch_reduces_on_every_batch_and_updates_at_the_end_of_the_cycle():
    def rank():
        def train(each_batch):
            plugin = utils.GradientAccumulationPlugin(num_steps=2, sync_each_batch=each_batch)
            accelerator, model = on_cpu(gradient_accumulation_plugin=plugin), nn.Linear(1, 1, bias=False)
            nn.init.zeros_(model.weight)
            ddp, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=1))
            gradients = []
            for _ in range(4):
                with accelerator.accumulate(ddp):
                    accelerator.backward(ddp(torch.tensor([4.0 * accelerator.process_index])).sum())
                    gradients.append(model.weight.grad.item())
                    optimizer.step()
                    optimizer.zero_grad()
            return gradients, model.weight.item()

        _, weight = untouched(lambda: train(each_batch=False))
        for _ in alone_and_with_all("sync-each-batch-accumulates"):
            assert train(each_batch=True) == ([1, 2, 1, 2], weight)

    on_two_ranks(rank)


@pytest.mark.needs("scheduler-waits-for-accumulation")
def test_a_scheduler_steps_with_the_optimizer_once_that_is_asked_for(caplog):
    def steps(cycle, **settings):
        accelerator, model = Accelerator(gradient_accumulation_steps=cycle, **settings), nn.Linear(1, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        plain = torch.optim.lr_scheduler.StepLR(optimizer, 1)
        optimizer, scheduler = accelerator.prepare(optimizer, plain)
        for _ in prepare(range(10)):
            with accelerator.accumulate(model):
                optimizer.step()
                scheduler.step()
        return plain.last_epoch

    assert untouched(lambda: (steps(1), steps(4, step_scheduler_with_optimizer=False))) == (10, 10)
    assert "HFPATCH_ENABLE" not in caplog.text
    assert untouched(lambda: steps(4)) == 10
    assert caplog.text.count("HFPATCH_ENABLE=scheduler-waits-for-accumulation") == 1
    for _ in alone_and_with_all("scheduler-waits-for-accumulation"):
        assert (steps(1), steps(4), steps(4, step_scheduler_with_optimizer=False)) == (10, 3, 10)


@pytest.mark.needs("zero-grad-sets-none")
def test_zero_grad_drops_the_gradients_unless_it_is_told_or_made_otherwise():
    class OldStyle(torch.optim.SGD):
        def zero_grad(self):
            super().zero_grad(set_to_none=False)

    def dropped(kind=torch.optim.SGD, cycle=1, **options):
        accelerator, model = Accelerator(gradient_accumulation_steps=cycle), nn.Linear(1, 1)
        optimizer = accelerator.prepare(kind(model.parameters(), lr=0.1))
        with accelerator.accumulate(model):
            model.weight.grad = torch.ones(1, 1)
            optimizer.zero_grad(**options)
        return model.weight.grad is None

    assert not untouched(dropped)
    for way in alone_and_with_all("zero-grad-sets-none"):
        assert not any([dropped(OldStyle), dropped(set_to_none=False), dropped(cycle=2)])
        assert way != "alone" or here.fired() == set()
        assert dropped()


@pytest.mark.needs("scheduler-waits-for-accumulation")
@pytest.mark.parametrize(("planned_in", "steps"), [("updates", 9), ("batches", 30), ("updates times the cycle", 30)])
def test_a_schedule_that_was_planned_in_updates_waits_by_default(planned_in, steps):
    accelerator, model = Accelerator(gradient_accumulation_steps=4), nn.Linear(1, 1)
    optimizer, loader = torch.optim.SGD(model.parameters(), lr=0.1), torch.utils.data.DataLoader(range(10))
    updates = -(-len(loader) // 4)
    length = 3 * {"updates": updates, "batches": len(loader), "updates times the cycle": updates * 4}[planned_in]
    plain = get_linear_schedule_with_warmup(optimizer, 0, length)
    optimizer, scheduler, loader = accelerator.prepare(optimizer, plain, loader)
    for _ in itertools.chain(loader, loader, loader):
        with accelerator.accumulate(model):
            optimizer.step()
            scheduler.step()
    assert plain.last_epoch == steps
