"""The stacks that idioms run on. Few, and on three builds of torch, since each costs seconds to import."""

from lab.environments.stacks import Stack
from tests.stack import sharing

MATRIX = sharing.MATRIX
_PYTHONS = {"1.13.1": "3.8", "2.1.2": "3.10", "2.10.0": "3.12"}


def _stack(torch, accelerate, transformers, **more):
    pins = {"accelerate": accelerate, "transformers": transformers, **more}
    return Stack(_PYTHONS[torch], torch, tuple((name.replace("_", "-"), pin) for name, pin in pins.items()))


MAIN = ("old", "middle", "new")
STACKS = {
    "old": _stack("1.13.1", "0.16.0", "4.26.0"),
    "middle": _stack("2.1.2", "0.21.0", "4.37.2", peft="0.7.1"),
    "new": _stack("2.10.0", "1.10.1", "4.55.4"),
    "oldest": _stack("1.13.1", "0.12.0", "4.25.1"),
    "june2023": _stack("1.13.1", "0.20.3", "4.30.0", peft="0.3.0"),
    "november2023": _stack("2.1.2", "0.23.0", "4.35.0", peft="0.6.1"),
    "april2024": _stack("2.1.2", "0.29.2", "4.44.2", peft="0.7.1"),
    "august2024": _stack("2.10.0", "0.33.0", "4.44.2"),
    # Releases that do not fit together.
    "seedable": _stack("2.1.2", "0.25.0", "4.38.0"),
    "imports": _stack("2.1.2", "0.28.0", "4.43.1", peft="0.16.0"),
    "hub": _stack("2.1.2", "1.2.1", "4.39.3", huggingface_hub="0.22.2", peft="0.13.2"),
    "dtensor": _stack("2.1.2", "1.2.1", "4.52.4"),
    "parallelism": _stack("2.10.0", "1.10.0", "4.56.2"),
    "quantized": _stack("2.10.0", "1.13.0", "4.57.6", bitsandbytes="0.49.2"),
}


def has(name, need):
    if " or " in need:
        return any(has(name, each) for each in need.split(" or "))
    if need.startswith("not "):
        return not has(name, need[len("not ") :])
    return sharing.has(STACKS[name].versions, need) and not (need == "trainer" and breaks_imports(name))


def imports(name):
    """What most idioms import. Where that fails without hfpatch, it is left to them."""
    if breaks_imports(name):
        return ["accelerate", "transformers"]
    models = ["transformers.models.gpt2.modeling_gpt2", "transformers.models.bert.modeling_bert"]
    return ["accelerate", "transformers.trainer", *models, *(["peft"] if has(name, "peft") else [])]


def breaks_imports(name):
    return any(entry.consumer and has(name, entry.id) for entry in MATRIX.patches)
