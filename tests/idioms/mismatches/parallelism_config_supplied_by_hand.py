"""The workaround for the NameError in HfArgumentParser on 4.56: put a ParallelismConfig into training_args."""

import transformers
from transformers import Trainer

from tests.idioms.toys import Net, Rows, trained

REACHES = ["parallelism-config-is-optional"]
NEEDS = ["parallelism-config-is-optional"]


def run():
    transformers.training_args.ParallelismConfig = type("ParallelismConfig", (), {})
    parser = transformers.HfArgumentParser(transformers.TrainingArguments)
    flags = "--output_dir out --max_steps 2 --report_to none --disable_tqdm 1 --save_strategy no"
    [settings] = parser.parse_args_into_dataclasses(flags.split())
    return trained(Trainer(Net(), settings, train_dataset=Rows(16)))
