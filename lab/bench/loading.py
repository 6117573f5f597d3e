"""The CPU time of a process's first load of a model and its tokenizer, which also loads the patches that it meets."""

from __future__ import annotations

import gc
import importlib
import json
import os
import statistics
import sys
import time

from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2LMHeadModel, GPT2TokenizerFast  # noqa: F401

PAIRS = 41


def seconds(folder: str, disable: list[str]) -> float:
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.environ["HFPATCH_DISABLE"] = " ".join(disable)
        importlib.import_module("hfpatch")
        start = time.process_time()
        loaded = AutoTokenizer.from_pretrained(folder), AutoModelForCausalLM.from_pretrained(folder)
        os.write(writer, str(time.process_time() - start).encode())
        os._exit(not loaded)
    os.close(writer)
    os.wait()
    with open(reader) as answer:
        return float(answer.read())


def main(folder: str, *patches: str) -> None:
    """With all default patches, against all but these."""
    gc.freeze()
    ratios = [seconds(folder, []) / seconds(folder, list(patches)) for _ in range(PAIRS)]
    print(json.dumps({"loading": 100 * (statistics.median(ratios) - 1)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
