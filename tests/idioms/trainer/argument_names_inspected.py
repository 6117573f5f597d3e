"""Scripts choose between tokenizer= and processing_class= by looking at a function's code, or at its defaults."""

import inspect

from accelerate import Accelerator
from transformers import Trainer

REACHES = ["trainer-keeps-offloaded-model", "prepare-registers-model-once"]


def run():
    functions = [Trainer.__init__, Trainer.train, Trainer.training_step, Trainer.evaluate, Trainer._save_checkpoint]
    functions += [Accelerator.prepare_model, Accelerator.save_state, Accelerator.gather_for_metrics]
    return {
        each.__qualname__: {
            "code": each.__code__.co_varnames[: each.__code__.co_argcount],
            "spec": inspect.getfullargspec(each).args,
            "signature": list(inspect.signature(each).parameters),
            "defaults": repr(each.__defaults__),
        }
        for each in functions
    }
