"""Which names of the libraries public code uses. The sample is packages on PyPI, as they were on one day."""

from __future__ import annotations

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from hfpatch.project import source
from lab import wheels
from lab.environments import releases

DAY = "2024-03-31"
# Training frameworks, and packages that carry copies of models' remote code.
PACKAGES = [
    "adapters",
    "auto-gptq",
    "autoawq",
    "autotrain-advanced",
    "bark",
    "bert-score",
    "colbert-ai",
    "diffusers",
    "evaluate",
    "farm-haystack",
    "flair",
    "fschat",
    "funasr",
    "guidance",
    "happytransformer",
    "instructorembedding",
    "llava-torch",
    "llm-foundry",
    "llmtuner",
    "lm-eval",
    "lmdeploy",
    "modelscope",
    "ms-swift",
    "open-clip-torch",
    "open-flamingo",
    "opencompass",
    "openprompt",
    "optimum",
    "outlines",
    "petals",
    "pyabsa",
    "salesforce-lavis",
    "sentence-transformers",
    "setfit",
    "simpletransformers",
    "span-marker",
    "tensor-parallel",
    "trl",
    "xinference",
    "xtuner",
    "xturing",
]
_MENTIONS = re.compile(rb"^\s*(from|import) (transformers|accelerate|peft)\b", re.MULTILINE)


def users() -> Counter[str]:
    """By dotted name, `library.Class(argument=)` or `.attribute`: the number of packages that use it."""
    with ThreadPoolExecutor(4) as pool:
        return Counter(name for names in pool.map(_used_by, PACKAGES) for name in names)


def _used_by(package: str) -> set[str]:
    days = {file["url"]: file["upload-time"][:10] for file in releases.files(package)}
    in_time = [release for release, url in wheels.urls(package).items() if days[url] <= DAY]
    if not in_time:
        raise LookupError(f"{package} has no wheel from before {DAY}")
    used, defined = set(), set()
    with wheels.opened(package, max(in_time, key=lambda release: days[wheels.urls(package)[release]])) as wheel:
        sources = [wheel.read(name) for name in wheel.namelist() if name.endswith(".py")]
    for data in filter(_MENTIONS.search, sources):
        scopes = source.read(data, "file.py").scopes
        used |= {source.as_used(step) for steps in scopes.values() for step in steps if step.is_imported}
        defined |= {f".{scope.rpartition('.')[2]}" for scope in scopes}
    return used - defined
