"""What is true of the stacks that idioms run on."""

from lab.environments import quick
from tests.stack import sharing

MATRIX = sharing.MATRIX
MAIN = ("old", "middle", "new")
STACKS = quick.for_idioms()


def has(name, need):
    if " or " in need:
        return any(has(name, each) for each in need.split(" or "))
    if need.startswith("not "):
        return not has(name, need[len("not ") :])
    return sharing.has(STACKS[name].versions, need) and not (need == "trainer" and breaks_imports(name))


def imports(name):
    """What most idioms import. Where that fails without hfpatch, it is left to them."""
    if name in quick.BESIDE_NEW_NEIGHBOURS:
        return ["transformers"]
    if breaks_imports(name) or not has(name, "accelerate *"):
        return [each for each in ("accelerate", "transformers") if has(name, f"{each} *")]
    models = ["transformers.models.gpt2.modeling_gpt2", "transformers.models.bert.modeling_bert"]
    return ["accelerate", "transformers.trainer", *models, *(["peft"] if has(name, "peft") else [])]


def breaks_imports(name):
    return any(entry.consumer and has(name, entry.id) for entry in MATRIX.patches)
