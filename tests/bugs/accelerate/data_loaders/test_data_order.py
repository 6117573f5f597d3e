import inspect
import itertools
import random
import subprocess
import sys
import tempfile

import numpy
import pytest
import torch
from accelerate import data_loader
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, SubsetRandomSampler
from transformers import Trainer, TrainingArguments
from transformers.trainer_pt_utils import LengthGroupedSampler

import hfpatch
from hfpatch.bugs._shared.probing.checkpoints import allow_numpy_state
from hfpatch.bugs.accelerate._probe_loaders import Shifting, ShiftingStream, samples
from hfpatch.bugs.accelerate.data_loaders.ranks_share_one_shuffle import agreement
from hfpatch.bugs.transformers.resume.resume_keeps_data_order.probe import Recorder
from tests.stack import here
from tests.stack.forks import in_fork, on_two_ranks
from tests.stack.loops import alone_and_with_all, on_cpu, prepare, untouched

CAN_ASK_FOR_SEEDABLE = "use_seedable_sampler" in inspect.signature(data_loader.prepare_data_loader).parameters


def seedable(**ranks):
    options = {"use_seedable_sampler": True} if CAN_ASK_FOR_SEEDABLE else {}
    return data_loader.prepare_data_loader(DataLoader(range(32), batch_size=4, shuffle=True), **options, **ranks)


def shuffled_loaders():
    yield prepare(range(32), batch_size=4, shuffle=True)
    yield prepare(range(32), batch_size=4, shuffle=True, split=True, drop_last=True)
    yield prepare(range(32), batch_size=4, sampler=SubsetRandomSampler(range(32)))
    yield prepare(range(32), batch_sampler=BatchSampler(RandomSampler(range(32)), 4, drop_last=False))
    yield prepare(range(32), batch_size=4, shuffle=True, generator=torch.Generator().manual_seed(torch.initial_seed()))
    yield seedable()


@pytest.mark.needs("ranks-share-one-shuffle")
def test_two_ranks_divide_every_epoch_between_them(caplog):
    def rank():
        accelerator = on_cpu()

        def epochs():
            return [
                sorted(accelerator.gather(torch.tensor(samples(loader))).tolist())
                for loader in shuffled_loaders()
                for _ in range(2)
            ]

        def orders():
            return [samples(loader) for loader in shuffled_loaders()]

        untouched(orders)
        assert "ranks-share-one-shuffle" not in caplog.text
        for _ in alone_and_with_all("ranks-share-one-shuffle"):
            torch.manual_seed(accelerator.process_index)
            assert epochs() == [list(range(32))] * 12
            assert len(accelerator.gather(torch.rand(1)).unique()) == 2  # each keeps its own random numbers
        assert caplog.text.count("ranks-share-one-shuffle has corrected") == accelerator.is_main_process

    on_two_ranks(rank)


@pytest.mark.needs("ranks-share-one-shuffle")
def test_rank_0_tells_of_a_correction_that_came_after_its_pass(caplog):
    def rank():
        accelerator = on_cpu()
        torch.manual_seed(accelerator.process_index)
        loader = prepare(range(32), batch_size=4, shuffle=True)
        samples(loader)  # rank 0 is through while the other still waits to see whether it reads alone
        accelerator.wait_for_everyone()
        torch.manual_seed(0)
        samples(loader)
        return caplog.text.count("ranks-share-one-shuffle has corrected")

    assert on_two_ranks(rank) == [1, 0]


@pytest.mark.needs("ranks-share-one-shuffle")
def test_rank_0_tells_of_a_correction_in_an_epoch_that_is_cut_short(caplog):
    def rank():
        accelerator = on_cpu()
        torch.manual_seed(accelerator.process_index)
        for batch in prepare(range(32), batch_size=4, shuffle=True):
            accelerator.gather(batch)
            break
        return caplog.text.count("ranks-share-one-shuffle has corrected")

    assert on_two_ranks(rank) == [1, 0]


@pytest.mark.needs("ranks-share-one-shuffle")
def test_a_forked_worker_that_collects_an_open_pass_leaves_the_telling_to_rank_0(caplog):
    def rank():
        accelerator = on_cpu()
        torch.manual_seed(accelerator.process_index)
        batches = iter(prepare(range(32), batch_size=4, shuffle=True))
        accelerator.gather(next(batches))
        list(DataLoader(range(1), num_workers=1, worker_init_fn=lambda _: batches.close()))
        batches.close()
        return caplog.text.count("ranks-share-one-shuffle has corrected")

    assert on_two_ranks(rank) == [1, 0]


_OPEN_AT_EXIT = """
import hfpatch, torch
from accelerate import Accelerator

loader = Accelerator(cpu=True).prepare(torch.utils.data.DataLoader(range(32), batch_size=4, shuffle=True))
batches = torch.kept_to_the_last = iter(loader)
print(len(next(batches)))
"""


@pytest.mark.slow
@pytest.mark.needs("ranks-share-one-shuffle", "abandoned-dataloader-is-freed")
def test_a_pass_that_is_open_when_the_job_ends_prints_no_traceback():
    def rank():
        job = subprocess.run([sys.executable, "-c", _OPEN_AT_EXIT], capture_output=True, text=True)
        assert job.stdout == "4\n" and "Traceback" not in job.stderr, job.stderr

    on_two_ranks(rank)


_ONE_RANK_EXITS_IN_A_PASS = """
import hfpatch, torch
from accelerate import Accelerator
from hfpatch.bugs.accelerate.data_loaders.ranks_share_one_shuffle import agreement

agreement.LONG_WAIT, agreement.SHORT_WAIT = 10, 0.5
accelerator = Accelerator(cpu=True)
torch.manual_seed(0)
loader = accelerator.prepare(torch.utils.data.DataLoader(range(32), batch_size=4, shuffle=True))
accelerator.wait_for_everyone()
if accelerator.is_main_process:
    print(len({tuple(torch.cat(list(loader)).tolist()) for _ in range(3)}))
else:
    batches = iter(loader)
    next(batches)
"""


@pytest.mark.slow
@pytest.mark.needs("ranks-share-one-shuffle", "accelerate >=0.26.0")
def test_rank_0_shuffles_anew_after_the_other_has_exited_inside_a_pass():
    command = [sys.executable, "-c", _ONE_RANK_EXITS_IN_A_PASS]
    assert on_two_ranks(lambda: subprocess.check_output(command, text=True)) == ["3\n", ""]


@pytest.mark.needs("ranks-share-one-shuffle")
@pytest.mark.parametrize("seeds", ["their own", "alike, and again for each epoch"])
@pytest.mark.parametrize("barrier", [False, True], ids=["", "barrier"])
@pytest.mark.parametrize("alone", ["one batch", "an epoch", "a random number"])
def test_the_ranks_divide_each_epoch_whatever_rank_0_has_done_alone(alone, barrier, seeds):
    def rank():
        agreement.LONG_WAIT, agreement.SHORT_WAIT = 2, 0.5
        accelerator = on_cpu()
        torch.manual_seed(accelerator.process_index if seeds == "their own" else 9)
        loader = prepare(range(32), batch_size=4, shuffle=True)
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            list(itertools.islice(loader, {"one batch": 1, "an epoch": 9, "a random number": 0}[alone]))
            torch.rand(1)
        if barrier:
            accelerator.wait_for_everyone()
        for epoch in range(3):
            if seeds != "their own":
                torch.manual_seed(epoch)
            assert len(torch.cat([accelerator.gather(batch) for batch in loader]).unique()) == 32, epoch

    on_two_ranks(rank)


@pytest.mark.needs("ranks-share-one-shuffle", "accelerate >=0.26.0")
def test_ranks_with_one_seed_that_drift_apart_are_brought_together():
    def rank():
        accelerator, loader = on_cpu(), prepare(range(32), batch_size=4, shuffle=True)
        torch.manual_seed(0)
        for _ in range(3):
            assert len(torch.cat([accelerator.gather(batch) for batch in loader]).unique()) == 32
            torch.rand(accelerator.process_index)

    on_two_ranks(rank)


@pytest.mark.needs("epoch-advances-after-skipping")
def test_the_epoch_after_a_skipping_one_is_the_next_unless_the_script_names_it():
    on_cpu()
    for named, first_sample in ((None, 12), (2, 8), (5, 20)):
        loader = prepare(range(40), sampler=Shifting())
        loader.set_epoch(2)
        samples(data_loader.skip_first_batches(loader, 1))
        if named is not None:
            loader.set_epoch(named)
        assert samples(loader)[0] == first_sample


@pytest.mark.needs("shuffle-follows-seed")
def test_the_seed_decides_the_order_once_that_is_asked_for(caplog):
    on_cpu()

    def healthy():
        own = torch.Generator().manual_seed(3)
        loaders = prepare(range(8), shuffle=True), prepare(range(8), rank=0, shuffle=True, generator=own)
        return [samples(loader) for loader in (*loaders, prepare(range(8), rank=0))]

    def order(seed, **options):
        torch.manual_seed(seed)
        return samples(prepare(range(32), rank=0, **options))

    untouched(healthy)
    untouched(healthy, "shuffle-follows-seed")
    assert "HFPATCH_ENABLE" not in caplog.text
    assert untouched(lambda: order(1, shuffle=True) == order(2, shuffle=True))
    assert caplog.text.count("HFPATCH_ENABLE=shuffle-follows-seed") == 1
    for _ in alone_and_with_all("shuffle-follows-seed"):
        for split in (False, True):
            first, again, other = (order(seed, shuffle=True, batch_size=4, split=split) for seed in (1, 1, 2))
            assert first == again != other


@pytest.mark.needs("shuffle-follows-seed")
def test_ranks_with_their_own_seeds_still_divide_the_seeded_order():
    def rank():
        accelerator = on_cpu()
        for _ in alone_and_with_all("shuffle-follows-seed"):
            torch.manual_seed(accelerator.process_index)
            loader = accelerator.prepare(DataLoader(range(32), batch_size=4, shuffle=True))
            assert len(accelerator.gather(torch.tensor(samples(loader))).unique()) == 32

    on_two_ranks(rank)


@pytest.mark.needs("set-epoch-reaches-sampler")
def test_a_sharded_sampler_hears_the_epoch_unless_the_script_tells_it(caplog):
    on_cpu()

    def resumed_by_hand():
        sampler = Shifting()
        loader = prepare(range(40), rank=0, sampler=sampler)
        return [sampler.set_epoch(epoch) or samples(loader)[0] for epoch in (5, 6, 6, 0)]

    def moving_itself_on():
        loader = seedable(num_processes=2, process_index=0)
        return samples(data_loader.skip_first_batches(loader, 1)), samples(loader)

    assert untouched(resumed_by_hand) == [20, 24, 24, 0]
    untouched(moving_itself_on, disable="epoch-advances-after-skipping")
    for _ in alone_and_with_all("set-epoch-reaches-sampler"):
        for split, drop_last in itertools.product((False, True), repeat=2):
            loader = prepare(range(40), rank=0, split=split, drop_last=drop_last, batch_size=2, sampler=Shifting())
            assert [samples(loader)[0] for _ in range(3)] == [0, 4, 8]
            loader.set_epoch(7)
            assert samples(data_loader.skip_first_batches(loader, 0))[0] == 28
        loader = seedable(num_processes=2, process_index=0)
        assert len({tuple(samples(loader)) for _ in range(3)}) == 3

    class Opaque(Shifting):
        epoch = None

    prepare(range(4), rank=0, sampler=Opaque()).set_epoch(1)
    assert "Opaque has no `epoch`" in caplog.text


@pytest.mark.needs("skip-batches-keeps-epoch")
def test_skipping_continues_the_epoch():
    on_cpu()

    def rest_of(loader, epoch):
        loader.set_epoch(epoch)
        return samples(data_loader.skip_first_batches(loader, 1))

    def healthy():
        return rest_of(prepare(range(4)), 2), rest_of(prepare(ShiftingStream()), 0)

    assert untouched(healthy) == ([1, 2, 3], [1, 2, 3])
    for way in alone_and_with_all("skip-batches-keeps-epoch"):
        for dispatch in (False, True):
            assert rest_of(prepare(ShiftingStream(), dispatch), 2) == [9, 10, 11]
            assert rest_of(prepare(range(12), dispatch, sampler=Shifting()), 2) == [9, 10, 11]
        assert rest_of(prepare(ShiftingStream(), rank=1), 2) == [11]
        if way == "with all":
            assert rest_of(prepare(range(12), rank=1, sampler=Shifting()), 2) == [11]
    assert "skip-batches-keeps-epoch" in here.fired()


def batches_of_trainer(run, checkpoint=None, cls=Trainer, **settings):
    on_cpu = {"use_cpu": True} if here.has("transformers >=4.32.0") else {"no_cuda": True}
    args = TrainingArguments(
        run,
        per_device_train_batch_size=2,
        num_train_epochs=2,
        save_steps=1,
        optim="sgd",
        report_to=[],
        disable_tqdm=True,
        **on_cpu,
        **settings,
    )
    allow_numpy_state()
    model = Recorder()
    model.bias.requires_grad_(False)  # DDP wants a gradient for all that is trained
    rows = [{"x": float(x)} for x in range(6 * args.world_size * args.gradient_accumulation_steps)]
    cls(model=model, args=args, train_dataset=rows).train(checkpoint and f"{run}/checkpoint-{checkpoint}")
    return model.seen, model.weight.item()


@pytest.mark.needs("trainer", "resume-keeps-data-order")
@pytest.mark.parametrize("launch", [in_fork, on_two_ranks], ids=["one-process", "two-ranks"])
def test_a_resumed_trainer_sees_the_batches_that_it_would_have_seen(launch, tmp_path):
    def process():
        cycle = 2 if launch is in_fork else 1
        whole, weight = batches_of_trainer(str(tmp_path / "first"), gradient_accumulation_steps=cycle)
        for step in (3, 4):  # between two epochs, and inside one
            resumed = batches_of_trainer(str(tmp_path / "first"), step, gradient_accumulation_steps=cycle)
            assert resumed == (whole[step * cycle :], weight)
        # Step 5 was saved again by a resumed run.
        assert (
            batches_of_trainer(str(tmp_path / "first"), 5, gradient_accumulation_steps=cycle)[0] == whole[5 * cycle :]
        )

    launch(process)


@pytest.mark.needs("trainer", "skip-batches-keeps-epoch", "transformers >=4.38.0")
def test_a_trainer_with_the_seedable_sampler_resumes_inside_a_later_epoch(tmp_path):
    for _ in alone_and_with_all("skip-batches-keeps-epoch"):
        whole, weight = batches_of_trainer(str(tmp_path))
        assert batches_of_trainer(str(tmp_path), 4) == (whole[4:], weight)


@pytest.mark.needs("trainer", "resume-keeps-data-order", "transformers <4.38.0")
def test_a_checkpoint_without_the_order_is_resumed_and_reported(caplog):
    run = tempfile.mkdtemp()
    hfpatch.activate(disable="resume-keeps-data-order")
    batches_of_trainer(run)
    hfpatch.activate()
    batches_of_trainer(run, 4)
    assert "does not hold this epoch's order" in caplog.text


DRAWS = {
    "torch": lambda sampler: torch.randperm(6).tolist(),
    "numpy": lambda sampler: numpy.random.permutation(6).tolist(),
    "python": lambda sampler: random.sample(range(6), 6),
    "its own and torch": lambda sampler: torch.randperm(6)[torch.randperm(6, generator=sampler.generator)].tolist(),
}


@pytest.mark.needs("trainer", "resume-keeps-data-order")
@pytest.mark.parametrize("source", DRAWS)
def test_a_sampler_of_the_users_resumes_in_its_order_whatever_it_draws_from(source, tmp_path):
    class Drawing:
        def __init__(self):
            self.generator = torch.Generator().manual_seed(0) if source.startswith("its own") else None

        def __len__(self):
            return 6

        def __iter__(self):
            yield from DRAWS[source](self)

    def with_noise(rows):
        numpy.random.rand(), random.random()
        return torch.utils.data.default_collate(rows)

    class Own(Trainer):
        def _get_train_sampler(self, *dataset):
            self.data_collator = with_noise
            return Drawing()

    whole, _ = batches_of_trainer(str(tmp_path), cls=Own)
    assert batches_of_trainer(str(tmp_path), 4, cls=Own)[0] == whole[4:]


@pytest.mark.needs("trainer", "resume-keeps-data-order")
@pytest.mark.share("named")
def test_batches_that_are_grouped_by_length_resume_in_their_order(tmp_path):
    class Grouping(Trainer):
        def _get_train_sampler(self, *dataset):
            return LengthGroupedSampler(2, lengths=[1] * 6)

    whole, _ = batches_of_trainer(str(tmp_path), cls=Grouping)
    for step in (1, 3, 4):
        assert batches_of_trainer(str(tmp_path), step, cls=Grouping)[0] == whole[step:]
