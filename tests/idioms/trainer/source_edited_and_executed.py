"""axolotl and unsloth take a method's source, replace a line, execute it in the module's names and put it back."""

import inspect
import textwrap

import transformers
from transformers import Trainer

from tests.idioms.harness.calls import count
from tests.idioms.toys import Net, Rows, arguments, trained

REACHES = ["trainer-calls-old-overrides", "resume-keeps-data-order", "resume-takes-new-batch-size"]
NEEDS = ["trainer"]


def rewrite(name, old, new):
    source = textwrap.dedent(inspect.getsource(getattr(Trainer, name)))
    assert old in source
    names = {**vars(transformers.trainer), "count": count}
    exec(source.replace(old, new), names)
    setattr(Trainer, name, names[name])


def run():
    rewrite("training_step", "model.train()", "model.train(); count('step')")
    rewrite("train", "self.is_in_train = True", "self.is_in_train = True; count('train')")
    return trained(Trainer(Net(), arguments(gradient_accumulation_steps=2), train_dataset=Rows(8)))
