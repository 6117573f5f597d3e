"""Over two ranks, a prepared loader yields each sample once in an epoch, and accumulation gives the right gradient."""

import collections
import functools
import random

import torch
import transformers
from accelerate import Accelerator
from torch.utils import data
from transformers import BatchEncoding

from tests.invariants import models, tiny
from tests.invariants.verdicts import require, same
from tests.stack.forks import FailedInFork, in_fork, on_two_ranks

COUNT, BATCH = 24, 3
_SIZES = {"vocab_size": 32, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 0}
Row = collections.namedtuple("Row", "ids")


class Stream(data.IterableDataset):
    def __iter__(self):
        return iter(range(COUNT))


class ByEpoch(data.Sampler):
    def __init__(self):
        self.epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __len__(self):
        return COUNT

    def __iter__(self):
        return iter(random.Random(self.epoch).sample(range(COUNT), COUNT))


class Unseeded(ByEpoch):
    def __iter__(self):
        return iter(torch.randperm(COUNT).tolist())


class Buckets:
    """A batch sampler that is none of torch's."""

    batch_size, drop_last = BATCH, False

    def __len__(self):
        return COUNT // BATCH

    def __iter__(self):
        return ([*range(start, COUNT, len(self))] for start in range(len(self)))


def _of(**options):
    return lambda: data.DataLoader(range(COUNT), BATCH, **{name: make() for name, make in options.items()})


def _collated(collate):
    return lambda: data.DataLoader(range(COUNT), BATCH, collate_fn=lambda rows: collate(torch.tensor(rows)))


LOADERS = {
    "in order": _of(),
    "shuffled": _of(shuffle=lambda: True),
    "shuffled by a generator": _of(shuffle=lambda: True, generator=lambda: torch.Generator().manual_seed(3)),
    "random subset": _of(sampler=lambda: data.SubsetRandomSampler(range(COUNT))),
    "weighted": _of(sampler=lambda: data.WeightedRandomSampler([1.0] * COUNT, COUNT, replacement=False)),
    "own sampler": _of(sampler=ByEpoch),
    "own sampler without a seed": _of(sampler=Unseeded),
    "own batch sampler": lambda: data.DataLoader(range(COUNT), batch_sampler=Buckets()),
    "shuffled batch sampler": lambda: data.DataLoader(
        range(COUNT), batch_sampler=data.BatchSampler(data.RandomSampler(range(COUNT)), BATCH, False)
    ),
    "uneven": lambda: data.DataLoader(range(COUNT - 2), BATCH, shuffle=True),
    "stream": lambda: data.DataLoader(Stream(), BATCH),
    "encoding": _collated(lambda ids: BatchEncoding({"ids": ids})),
    "encoding with None": _collated(lambda ids: BatchEncoding({"ids": ids, "labels": None})),
    "with text": _collated(lambda ids: {"ids": ids, "text": ["a"] * len(ids)}),
    "named tuple": _collated(Row),
}


def _epochs(name, dispatches):
    """The ranks have different seeds, as with set_seed(device_specific=True), or with none."""
    accelerator = Accelerator(cpu=True)
    torch.manual_seed(accelerator.process_index)
    if dispatches is not None:
        vars(getattr(accelerator, "dataloader_config", accelerator))["dispatch_batches"] = dispatches
    loader = accelerator.prepare(LOADERS[name]())
    found = []
    for _ in range(2):
        ids = (each if torch.is_tensor(each) else each.ids if type(each) is Row else each["ids"] for each in loader)
        found.append([sample for batch in ids for sample in batch.tolist()])
        torch.distributed.barrier()  # as a job's gradients keep its ranks in step
    return found


def _on_two_ranks(function):
    try:
        return on_two_ranks(function)
    except FailedInFork as failure:
        raise RuntimeError(str(failure).strip().splitlines()[-1]) from failure


def check(name, dispatches=None):
    ranks = _on_two_ranks(lambda: _epochs(name, dispatches))
    samples = range(COUNT - 2 * (name == "uneven"))
    for first, second in zip(*ranks):
        missing = set(samples) - {*first, *second}
        require(not missing, f"{len(missing)} of {len(samples)} samples are missing")
        require(len(first) == len(second) == COUNT // 2, f"the ranks get {len(first)} and {len(second)} samples")
    if "shuffled" in name:
        require(ranks[0][0] != ranks[0][1], "each epoch has the same order")


def accumulated(cls, **settings):
    """Trainer on two ranks, with two batches each, against one large batch."""

    def step(batch, accumulation):
        model = tiny.built(cls, cls.config_class(**_SIZES, **settings))
        model.train = lambda mode=True: model  # dropout would differ
        ids = torch.arange(48).reshape(8, 6) % 31 + 1
        rows = [{"input_ids": row, "labels": row[0] % 2 if settings else row} for row in ids]
        return models.gradient(model, rows, batch, accumulation)

    expected = in_fork(lambda: step(8, 1))
    for found in _on_two_ranks(lambda: step(2, 2)):
        same(found, expected, "gradient", 2e-3)


def evaluated_first():
    """The ranks end with the same weights."""

    def weights():
        cls = transformers.OPTForCausalLM
        model = tiny.built(cls, cls.config_class(**_SIZES))
        rows = [{"input_ids": row, "labels": row} for row in torch.arange(48).reshape(8, 6) % 31 + 1]
        train = transformers.Trainer.train
        transformers.Trainer.train = lambda trainer: (trainer.evaluate(rows), train(trainer))
        return models.gradient(model, rows, 2, 1)

    same(*_on_two_ranks(weights), "gradient", 1e-6)


def checks():
    return {
        "accumulated, language model": functools.partial(accumulated, transformers.OPTForCausalLM),
        "accumulated, classifier": functools.partial(
            accumulated, transformers.BertForSequenceClassification, num_labels=2
        ),
        "trained after an evaluation": evaluated_first,
        **{name: functools.partial(check, name) for name in LOADERS},
        "stream, read by each rank": functools.partial(check, "stream", False),
        "shuffled, dispatched": functools.partial(check, "shuffled", True),
    }
