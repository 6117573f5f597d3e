"""A script defines a removed flag itself, or takes the leftovers, and has its own use for them or sets the new one."""

import dataclasses

from transformers import HfArgumentParser, TrainingArguments

REACHES = ["parser-takes-old-flags"]
NEEDS = ["trainer", "transformers >=4.51.0"]


@dataclasses.dataclass
class Legacy:
    evaluation_strategy: str = "no"


def run():
    words = ["--output_dir", "out", "--report_to", "none", "--evaluation_strategy", "epoch"]
    legacy, first = HfArgumentParser((Legacy, TrainingArguments)).parse_args_into_dataclasses(words)
    parser, own = HfArgumentParser(TrainingArguments), ["--eval_strategy", "steps", "--sharded_ddp", "simple"]
    second, left = parser.parse_args_into_dataclasses([*words, *own], return_remaining_strings=True)
    [third] = parser.parse_dict({"output_dir": "out", "evaluation_strategy": "best"}, allow_extra_keys=True)
    return legacy.evaluation_strategy, left, [each.eval_strategy.value for each in (first, second, third)]
