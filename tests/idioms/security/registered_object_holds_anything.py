"""A registered tracker keeps a generator of random numbers, a date with a time zone, and a class, and reads a file."""

import datetime
import random
import statistics
from pathlib import Path

import numpy
import torch
from accelerate import Accelerator

from tests.idioms.harness.calls import counted

REACHES = ["checkpoint-runs-no-code"]
ALSO_ON = ["new"]


class Average:
    def __call__(self, values):
        return sum(values) / len(values)


class Tracker:
    def __init__(self, seed):
        self.draws, self.metric = (random.Random(seed), numpy.random.default_rng(seed)), Average
        self.started = datetime.datetime(2024, 1, seed, tzinfo=datetime.timezone.utc)

    @counted
    def state_dict(self):
        return vars(self)

    @counted
    def load_state_dict(self, state):
        vars(self).update(state)
        self.combine = torch.load("own.pt", weights_only=False)


def run():
    torch.save(statistics.fmean, "own.pt")
    for seed, action in ((1, Accelerator.save_state), (2, Accelerator.load_state)):
        accelerator, tracker = Accelerator(), Tracker(seed)
        accelerator.register_for_checkpointing(tracker)
        action(accelerator, "state")
    for file in ("own.pt", "state/custom_checkpoint_0.pkl"):  # an object in a file cannot be compared
        Path(file).unlink()
    return tracker.metric()([each.random() for each in tracker.draws]), tracker.combine([1]), str(tracker.started)
