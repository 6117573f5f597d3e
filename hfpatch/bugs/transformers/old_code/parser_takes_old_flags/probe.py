"""Old flags on the command line, and an old key from a file."""

from __future__ import annotations

import tempfile

from transformers import HfArgumentParser, TrainingArguments

from hfpatch.bugs.transformers.old_code._probing import on_cpu

EXPECTED = {"evaluates": True, "warmup steps": 3}


def probe() -> dict[str, object]:
    flags = "--report_to none --no_cuda --evaluation_strategy epoch --warmup_ratio 0.03"
    words = ["--output_dir", tempfile.mkdtemp(), *flags.split()]
    parser = HfArgumentParser(TrainingArguments)
    parser.parse_dict({**on_cpu(), "xpu_backend": None})
    [arguments] = parser.parse_args_into_dataclasses(words, look_for_args_file=False)
    return {"evaluates": arguments.do_eval, "warmup steps": arguments.get_warmup_steps(100)}
