"""The way that torch's message proposes: put numpy's classes on its list of safe globals, and keep them there."""

import numpy
import torch
from transformers import Trainer

from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-resumes-on-new-torch", "load-state-restores-random-state"]
NEEDS = ["trainer-resumes-on-new-torch"]


def run():
    rebuild = numpy.zeros(0).__reduce__()[0]
    torch.serialization.add_safe_globals([rebuild, numpy.ndarray, numpy.dtype, numpy.dtypes.UInt32DType])
    trained(Trainer(Net(), arguments(save_steps=2), train_dataset=Rows(6)))
    trainer = Trainer(Net(), arguments(), train_dataset=Rows(6))
    resumed = trained(trainer, "out/checkpoint-2")
    trainer.accelerator.save_state("state")
    trainer.accelerator.load_state("state")
    return resumed, len(torch.serialization.get_safe_globals())
