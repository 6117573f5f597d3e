"""The few stacks of `python -m lab test`. Everything else is left to the sweep, `edges` and `patch-ID`."""

from __future__ import annotations

import functools
import json

from lab.cache import CHECKOUT
from lab.environments import stacks
from lab.environments.stacks import Stack

COVER_FILE = CHECKOUT / "lab" / "results" / "cover.json"  # written by lab/sweep/cover.py
# Of the matrix's stacks, those that share the tests out between them.
PROJECTS = ("oldest", "mezo", "minigpt4", "zephyr", "llava", "simpo", "december-2024", "newest")


def _stack(torch: str, accelerate: str, transformers: str, **more: str) -> Stack:
    pins = {"accelerate": accelerate, "transformers": transformers, **more}
    python = {"1.13.1": "3.8", "2.1.2": "3.10", "2.10.0": "3.12"}[torch]
    return Stack(python, torch, tuple((name.replace("_", "-"), pin) for name, pin in pins.items()))


FOR_IDIOMS = {
    "old": _stack("1.13.1", "0.16.0", "4.26.0"),
    "middle": _stack("2.1.2", "0.21.0", "4.37.2", peft="0.7.1"),
    "new": _stack("2.10.0", "1.10.1", "4.55.4"),
    "first": _stack("1.13.1", "0.12.0", "4.25.1"),
    "june2023": _stack("1.13.1", "0.20.3", "4.30.0", peft="0.3.0"),
    "november2023": _stack("2.1.2", "0.23.0", "4.35.0", peft="0.6.1"),
    "april2024": _stack("2.1.2", "0.29.2", "4.44.2", peft="0.7.1"),
    "august2024": _stack("2.10.0", "0.33.0", "4.44.2"),
    # Releases that do not fit together.
    "seedable": _stack("2.1.2", "0.25.0", "4.38.0"),
    "imports": _stack("2.1.2", "0.28.0", "4.43.1", peft="0.16.0"),
    "hub": _stack("2.1.2", "1.5.0", "4.39.3", huggingface_hub="0.22.2", peft="0.13.2"),
    "dtensor": _stack("2.1.2", "1.2.1", "4.52.4"),
    "parallelism": _stack("2.10.0", "1.10.0", "4.56.2"),
    "quantized": _stack("2.10.0", "1.13.0", "4.57.2", bitsandbytes="0.49.2"),
    # Each has the regressions of several libraries' patch releases.
    "february2024": _stack("2.1.2", "0.27.0", "4.37.2", datasets="2.17.0"),
    "november2024": _stack("2.1.2", "1.1.0", "4.46.2", peft="0.13.2", datasets="2.20.0"),
    "june2025": _stack("2.10.0", "1.8.0", "4.52.0", datasets="3.6.0"),
    "april2026": _stack("2.10.0", "1.13.0", "5.5.3", peft="0.18.1", datasets="4.8.4"),
    # Old libraries beside today's releases of the others.
    "fsspec": _stack("2.1.2", "0.23.0", "4.34.1", datasets="2.7.0", fsspec="2023.12.2"),
    "neighbours": _stack(
        *("2.1.2", "0.20.3", "4.30.0"),
        setuptools="82.0.0",
        huggingface_hub="0.36.0",
        pyarrow="21.0.0",
        protobuf="4.25.8",
        datasets="2.14.6",
        diffusers="0.25.1",
        sentence_transformers="2.2.2",
        sentencepiece="0.1.99",
        wandb="0.15.3",
    ),
    "numpy2": _stack(
        *("2.10.0", "0.32.1", "4.40.2"),
        huggingface_hub="0.20.3",
        datasets="2.18.0",
        pyarrow="17.0.0",
        wandb="0.16.6",
        trl="0.7.4",
        deepspeed="0.14.2",
    ),
}


BESIDE_NEW_NEIGHBOURS = ("neighbours", "numpy2")  # without hfpatch, even accelerate cannot be imported there


def projects() -> dict[str, Stack]:
    return {name: stack for name, stack in stacks.named().items() if name in PROJECTS}


def for_idioms() -> dict[str, Stack]:
    """Between them, they need every patch."""
    return {**FOR_IDIOMS, **_generated("idioms")}


def beside_projects() -> dict[str, Stack]:
    """For the tests of the patches that no project needs, or that need more than a project has."""
    with_sentencepiece = _stack("2.10.0", "1.12.0", "5.0.0", sentencepiece="0.2.1", protobuf="6.33.0")
    return {**_generated("tests"), "sentencepiece": with_sentencepiece}


def for_probes() -> list[Stack]:
    every = (projects(), for_idioms(), beside_projects(), _generated("probes"))
    return list(dict.fromkeys(stack for some in every for stack in some.values()))


@functools.lru_cache(maxsize=None)
def _generated(use: str) -> dict[str, Stack]:
    rows = json.loads(COVER_FILE.read_text())[use]
    return {name: Stack(python, torch, tuple(pins.items())) for name, (python, torch, pins) in rows.items()}
