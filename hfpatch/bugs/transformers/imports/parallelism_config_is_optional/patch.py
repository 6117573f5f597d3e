"""TrainingArguments and Trainer refer to a class and an attribute that only a newer accelerate has."""

import sys

from accelerate import Accelerator

from hfpatch.bugs._shared.removed_names.import_only import missing_class
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    module = sys.modules["transformers.training_args"]
    patch.only_if(hasattr(module.TrainingArguments, "parallelism_config"), "TrainingArguments has no such field")
    if not hasattr(module, "ParallelismConfig"):
        stand_in = missing_class("ParallelismConfig", "accelerate>=1.10.1")
        patch.add("transformers.training_args:ParallelismConfig", stand_in)
    if not hasattr(Accelerator, "parallelism_config"):
        patch.add("accelerate.accelerator:Accelerator.parallelism_config", None)
    patch.only_if(bool(patch.changes), "both names exist")
    patch.fired()
