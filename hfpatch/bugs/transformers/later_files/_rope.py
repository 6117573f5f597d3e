"""What a config says about rotary position embeddings, and the modules that make them."""

from typing import Any, Iterator, Mapping

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import is_the_librarys

# Holds a rope_scaling that the config class would reject. In a saved file it is rope_scaling again.
HELD_BACK = "later_rope_scaling"


def type_of(scaling: Mapping[str, Any]) -> str:
    return scaling.get("rope_type") or scaling.get("type") or "default"


def is_computable(kind: str, config: Any) -> bool:
    """Before 4.38, the modules of other models do not tell the text's length."""
    tells_length = RELEASE >= (4, 38) or config.model_type in ("llama", "mistral", "mixtral", "qwen2", "phi")
    return kind in ("default", "linear", "dynamic", "llama3", "yarn") or (kind == "longrope" and tells_length)


def scaling_of(config: Any) -> Mapping[str, Any]:
    scaling = vars(config).get("rope_scaling") or vars(config).get(HELD_BACK)
    return scaling if isinstance(scaling, dict) else {}


def is_held_back(config: Any) -> bool:
    return bool(vars(config).get(HELD_BACK)) and not vars(config).get("rope_scaling")


def rotary_modules(model: Any) -> Iterator[Any]:
    """transformers' own, for text. A class that a project has put in their place is left alone."""
    for module in model.modules():
        name = type(module).__name__
        is_for_text = name.endswith("RotaryEmbedding") and "Vision" not in name
        if is_for_text and is_the_librarys(type(module)) and hasattr(module, "inv_freq"):
            yield module


def reads_any_scaling(module: Any) -> bool:
    """From 4.43 on, one model after another got a module that takes every type from the config."""
    return hasattr(module, "attention_scaling")


def is_made_for_one_scaling(module: Any) -> bool:
    return "Scal" in type(module).__name__


def theta_of(config: Any) -> float:
    return vars(config).get("rotary_emb_base") or vars(config).get("rope_theta") or 10000


def ignores_theta(config: Any) -> bool:
    return RELEASE < (4, 33) and config.model_type == "llama" and theta_of(config) != 10000
