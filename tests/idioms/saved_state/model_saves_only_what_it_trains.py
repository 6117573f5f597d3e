"""A model overrides state_dict() and load_state_dict() to leave out its frozen part. Sharded, each call gathers."""

from accelerate import Accelerator
from torch import nn

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net

REACHES = ["load-state-accepts-tied-weights"]
NEEDS = ["accelerate <0.33.0"]


class HeadOnly(Net):
    @counted
    def state_dict(self, *args, **kwargs):
        return {name: each for name, each in super().state_dict(*args, **kwargs).items() if name.startswith("head")}

    @counted
    def load_state_dict(self, state_dict, strict=True):
        return super().load_state_dict(state_dict, strict=False)


def run():
    accelerator = Accelerator()
    model = accelerator.prepare(HeadOnly())
    accelerator.save_state("state")
    nn.init.zeros_(model.head.weight)
    accelerator.load_state("state")
    return model
