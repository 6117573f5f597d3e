"""The keys of config.json that later versions have added to a model. `python -m lab later-files` reports new ones."""

from __future__ import annotations

from typing import Any, Callable, Iterator

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files import _rope
from hfpatch.bugs.transformers.later_files._versions import series


def _layer(model: Any, name: str) -> Any:
    return next((each for path, each in model.named_modules() if path.endswith(name)), None)


# Where it can, a check looks at the model that was built: a project may have taught the old code the setting.
def _lacks_bias(name: str) -> Callable[[Any, Any], bool]:
    return lambda model, value: getattr(_layer(model, name), "bias", True) is None


def _has_other_width(name: str, heads: str) -> Callable[[Any, Any], bool]:
    def check(model: Any, value: Any) -> bool:
        config = model.config
        head_dim = vars(config).get("head_dim") or config.hidden_size // config.num_attention_heads
        wanted = head_dim * (vars(config).get(heads) or config.num_attention_heads)
        return getattr(_layer(model, name), "out_features", wanted) != wanted

    return check


def _slides_elsewhere(model: Any, layer_types: Any) -> bool:
    """These have another RoPE in their sliding layers, so a short text is wrong too."""
    built = [
        next((each.is_sliding for each in layer.modules() if hasattr(each, "is_sliding")), None)
        for layer in getattr(model, "layers", ())
    ]
    return any(slides not in (None, kind == "sliding_attention") for slides, kind in zip(built, layer_types))


def _always(model: Any, value: Any) -> bool:
    return True


_OTHER_HEADS = _has_other_width("q_proj", "num_attention_heads")
# By model type and key: the first version that honours it, and whether this model is wrong without that.
SETTINGS: dict[tuple[str, str], tuple[str, Callable[[Any, Any], bool]]] = {
    ("llama", "head_dim"): ("4.45.0", _OTHER_HEADS),
    ("llama", "num_key_value_heads"): ("4.31.0", _has_other_width("k_proj", "num_key_value_heads")),
    ("llama", "attention_bias"): ("4.34.0", _lacks_bias("q_proj")),
    ("llama", "mlp_bias"): ("4.41.0", _lacks_bias("up_proj")),
    ("mistral", "head_dim"): ("4.43.0", _OTHER_HEADS),
    ("mixtral", "head_dim"): ("4.47.0", _OTHER_HEADS),
    ("qwen2", "head_dim"): ("4.48.0", _OTHER_HEADS),
    ("gemma", "use_bidirectional_attention"): ("5.0.0", _always),
    ("gemma2", "use_bidirectional_attention"): ("5.0.0", _always),
    ("gemma3_text", "layer_types"): ("4.53.0", _slides_elsewhere),
    ("cohere2", "layer_types"): ("4.53.0", _slides_elsewhere),
    ("phi", "num_key_value_heads"): ("4.37.0", lambda model, value: value != model.config.num_attention_heads),
    ("phi3", "partial_rotary_factor"): ("4.49.0", lambda model, value: value != 1),
}
DROPOUTS = {
    ("llama", "attention_dropout"): "4.36.0",
    ("mistral", "attention_dropout"): "4.36.0",
    ("mixtral", "router_jitter_noise"): "4.40.0",
    ("gpt_neox", "attention_dropout"): "4.31.0",
    ("gpt_neox", "hidden_dropout"): "4.31.0",
}


def unhonoured(model: Any, outer_config: Any) -> Iterator[tuple[str, Any, str]]:
    """Each key that this model gets wrong, with its value and the first version that does not."""
    config = model.config
    for (model_type, key), (first, is_wrong) in SETTINGS.items():
        value = vars(config).get(key)
        if key == "use_bidirectional_attention" and outer_config is not config:  # PaliGemma makes that mask itself
            continue
        if model_type == config.model_type and value and series(first) > RELEASE and is_wrong(model, value):
            yield key, value, first
    kind = _rope.type_of(_rope.scaling_of(config))
    if not _rope.is_computable(kind, config) and not _reads_its_scaling(model):
        yield "rope_type", kind, "5.0.0"


def _reads_its_scaling(model: Any) -> bool:
    modules = list(_rope.rotary_modules(model))
    reads = any(_rope.reads_any_scaling(each) or _rope.is_made_for_one_scaling(each) for each in modules)
    return not modules or (reads and not _rope.is_held_back(model.config))


def ignored_dropouts(config: Any) -> Iterator[tuple[str, str]]:
    for (model_type, key), first in DROPOUTS.items():
        if model_type == config.model_type and vars(config).get(key) and series(first) > RELEASE:
            yield key, first
