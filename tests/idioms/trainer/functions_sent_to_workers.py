"""Ray and Spark send functions and classes with cloudpickle, multiprocessing with pickle, and datasets with dill."""

import pickle

import accelerate
import cloudpickle
import dill
from accelerate import Accelerator
from transformers import Trainer

REACHES = ["trainer-keeps-offloaded-model", "prepare-registers-model-once", "oom-retry-knows-all-backends"]


def run():
    things = [Trainer, Trainer.train, Trainer.__init__, Accelerator.prepare_model, accelerate.dispatch_model]
    things += [accelerate.utils.extract_model_from_parallel, accelerate.utils.memory.should_reduce_batch_size]
    return {
        pickler.__name__: [(pickler.loads(data).__name__, b"hfpatch" in data) for data in map(pickler.dumps, things)]
        for pickler in (pickle, cloudpickle, dill)
    }
