"""Whatever a job's own optimizer, scheduler and registered objects hold resumes, with the guards on.

`OWN_STATE_SEEDS` sets how many jobs are drawn.
"""

import array
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import logging
import math
import operator
import os
import pathlib
import pickle
import random
import re
import tempfile
import types
import typing
import uuid

import numpy
import pytest
import torch
from accelerate import Accelerator
from transformers import Trainer

from hfpatch.bugs.transformers._probe_trainer import Line, arguments, rows
from tests.stack import here

needs, on_both_ends = pytest.mark.needs, pytest.mark.share("ends")
SEEDS = range(int(os.environ.get("OWN_STATE_SEEDS", "12")))
Pair = collections.namedtuple("Pair", "first second")


class Phase(enum.Enum):
    WARM, COOL = 1, 2


@dataclasses.dataclass(frozen=True)
class Frozen:
    value: object


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value

    def __call__(self):
        return self.value

    @classmethod
    def make(cls, value):
        return cls(value)

    class Inner:
        pass


class Config(collections.abc.Sequence):
    """As OmegaConf's lists: it has a state of its own making, and types among its attributes."""

    def __init__(self, value):
        self.items, self.kinds = [value], (typing.Any, typing.List[int], type(None))

    def __getitem__(self, index):
        return self.items[index]

    def __len__(self):
        return len(self.items)

    def __getstate__(self):
        return collections.ChainMap(vars(self))

    def __setstate__(self, state):
        vars(self).update(state)


class Rebuilt(Slotted):
    def __reduce__(self):
        return self.make, (self.value,)


class Called(Slotted):
    def __reduce__(self):
        return Called, (self.value,)


class Table(dict):
    def __getitem__(self, key):
        return super().__getitem__(key)


def decay(step, rate=0.5):
    return rate**step


def tagged(n):
    tensor = torch.full((2,), float(n))
    tensor.tag = n
    return tensor


# A job may make these at any step, so the one that resumes need not hold them yet.
DATA = [
    lambda n: n / 7,
    lambda n: bytearray([n]),
    lambda n: array.array("d", [n]),
    lambda n: random.Random(n),
    lambda n: numpy.random.RandomState(n),
    lambda n: numpy.random.default_rng(n),
    lambda n: numpy.arange(n + 1.0),
    lambda n: numpy.datetime64(n, "D"),
    lambda n: (numpy.float32, numpy.dtype("int8"), torch.bfloat16, torch.__version__),
    lambda n: datetime.datetime(2020, 1, 1, n % 24, tzinfo=datetime.timezone(datetime.timedelta(hours=2))),
    lambda n: (decimal.Decimal(n), fractions.Fraction(n, 3), uuid.UUID(int=n)),
    lambda n: (pathlib.Path(str(n)), re.compile(str(n)), range(n), ...),
    lambda n: Phase(n % 2 + 1),
    lambda n: functools.partial(decay, rate=n),
    lambda n: torch.nn.Parameter(torch.ones(n + 1)),
    tagged,
]
HELD = [
    lambda n: (Slotted, Slotted.Inner, Phase, torch.optim.SGD, int),
    lambda n: (math.cos, torch.sigmoid, torch.nn.functional.gelu, numpy.exp, max),
    lambda n: (Slotted(n).__call__, Slotted.make, random.Random(n).random),
    lambda n: operator.itemgetter(n),
    lambda n: logging.getLogger("job"),
    lambda n: numpy.array([n, None]),
    lambda n: numpy.full(2, n, dtype=[("a", "f4"), ("b", "i8")]),
    lambda n: numpy.ma.masked_array([n, 1.0], [False, True]),
    lambda n: torch.nn.Sequential(torch.nn.BatchNorm1d(n), torch.nn.ReLU()),
    lambda n: torch.distributions.Normal(float(n), 1.0),
    lambda n: collections.UserDict(n=n),
]
CONTAINERS = [
    *(Frozen, Slotted, Rebuilt, Called),
    lambda each: Pair(each, 1),
    lambda each: Table(key=each),
    lambda each: collections.deque([each], 3),
    lambda each: collections.defaultdict(list, key=each),
    lambda each: types.SimpleNamespace(value=each),
]


def drawn(draw, make, containers):
    """A function that makes one value of a shape, with other numbers each time."""
    around = draw.choices(containers, k=draw.randrange(3))
    return lambda n: functools.reduce(lambda value, container: container(value), around, make(n))


def described(value):
    """Its classes and contents, all the way down."""
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    if type(value) in (list, tuple, set, dict):
        return type(value), [described(each) for each in (value.items() if type(value) is dict else value)]
    if isinstance(value, torch.Tensor):
        return type(value), value.tolist(), described(vars(value))
    if isinstance(value, (type, types.FunctionType, numpy.ufunc, re.Pattern, enum.Enum, logging.Logger)):
        return value
    recipe = value.__reduce_ex__(2)
    return (
        recipe
        if isinstance(recipe, str)
        else [described(it if at < 3 else list(it or ())) for at, it in enumerate(recipe)]
    )


def is_restored(loaded, saved):
    """As far as a pickle without any guard restores it."""
    return described(loaded) == described(pickle.loads(pickle.dumps(saved, protocol=2)))


class Job:
    """With another `n` it is set up alike, and holds other numbers."""

    def __init__(self, seed, n):
        draw = random.Random(seed)
        held = [drawn(draw, each, [*CONTAINERS, Config]) for each in draw.sample(DATA + HELD, 9)]
        self.later = [drawn(draw, each, CONTAINERS) for each in draw.sample(DATA, 6)]
        self.model = Line()
        group = {"params": list(self.model.parameters()), "held": Frozen([each(n) for each in held[:3]])}
        self.optimizer = Optimizer([group], lr=0.01)
        self.scheduler = Scheduler(self.optimizer, 1)
        self.scheduler.held = [each(n) for each in held[3:6]]
        self.registered = Registered(lambda: [each(self.registered.n) for each in held[6:]], n)

    def run_on(self):
        made = [each(9) for each in self.later]
        self.optimizer.state[next(self.model.parameters())]["later"] = Frozen(made[:3])
        self.scheduler.later = made[3:]

    def holdings(self):
        state = self.optimizer.state[next(self.model.parameters())]
        return [self.optimizer.param_groups[0]["held"], state["later"], self.scheduler.held, self.scheduler.later]


class Optimizer(torch.optim.SGD):
    pass


class Scheduler(torch.optim.lr_scheduler.StepLR):
    pass


class Registered:
    """It holds nothing of what its state has."""

    def __init__(self, make, n):
        self.make, self.n, self.loaded = make, n, None

    def state_dict(self):
        return {"made": self.make()}

    def load_state_dict(self, state):
        self.loaded = state


@needs("resume-runs-no-code", "trainer", "transformers <4.51.0")  # later ones ask torch to refuse all this
@on_both_ends
def test_trainer_resumes():
    def trainer(job):
        settings = arguments(2, save_strategy="steps", save_steps=1)
        return Trainer(job.model, settings, train_dataset=rows(4), optimizers=(job.optimizer, job.scheduler))

    for seed in SEEDS:
        first, second = Job(seed, 1), Job(seed, 2)
        first.run_on()
        (saving := trainer(first)).train()
        trainer(second).train(os.path.join(saving.args.output_dir, "checkpoint-1"))
        assert is_restored(second.holdings(), first.holdings()), seed


@needs("checkpoint-runs-no-code")
@on_both_ends
def test_a_registered_object_gets_back_what_it_did_not_hold_at_its_start():
    from transformers import BatchEncoding, GPT2Config
    from transformers.modeling_outputs import CausalLMOutput

    one, layer = torch.ones(1), torch.nn.Sequential(torch.nn.Linear(1, 1))
    state = [
        collections.UserDict(a=1),
        BatchEncoding({"ids": [1]}),
        GPT2Config(n_layer=3),
        CausalLMOutput(logits=one),
        layer,
    ]
    first, second, folder = Registered(lambda: state, 1), Registered(list, 2), tempfile.mkdtemp()
    for registered, action in ((first, Accelerator.save_state), (second, Accelerator.load_state)):
        accelerator = Accelerator()
        accelerator.register_for_checkpointing(registered)
        action(accelerator, folder)
    table, batch, config, output, best = second.loaded["made"]
    assert (table["a"], batch["ids"], config.n_layer, output.logits, best(one)) == (1, [1], 3, one, layer(one))


@needs("checkpoint-runs-no-code")
@on_both_ends
def test_load_state_resumes():
    is_guarded = here.has("torch <2.4.0") or not here.has("accelerate >=1.1.0")  # else torch refuses it by itself
    for seed in SEEDS:
        first, second, folder = Job(seed, 1), Job(seed, 2), tempfile.mkdtemp()
        first.run_on()
        for job, action in ((first, Accelerator.save_state), (second, Accelerator.load_state)):
            accelerator = Accelerator()
            accelerator.prepare(job.model, *(job.optimizer, job.scheduler) * is_guarded)
            accelerator.register_for_checkpointing(job.registered)
            action(accelerator, folder)
        assert is_restored(second.registered.loaded, first.registered.state_dict()), seed
        assert not is_guarded or is_restored(second.holdings(), first.holdings()), seed
