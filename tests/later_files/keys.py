"""Finds the keys that a writer has and a reader lacks, or reads otherwise, and that the catalogue has not met."""

import json
from inspect import signature

import transformers

from hfpatch.bugs.transformers.later_files import _generation
from hfpatch.bugs.transformers.later_files.later_settings_are_refused.settings import DROPOUTS, SETTINGS

_TRANSLATED = {
    *("rope_parameters", "rope_theta", "rope_scaling", "partial_rotary_factor"),
    *("dtype", "torch_dtype", "scale_decoder_outputs", "tie_word_embeddings"),
    "layer_types",  # refused at the first text that it would change
}
# Each with the reason why a reader may ignore it.
HARMLESS = {
    "transformers_version _name_or_path model_type architectures _from_model_config _commit_hash": "notes",
    "_attn_implementation_autoset _original_object_hash pretraining_tp use_cache": "how it computes, not what",
    "classifier_dropout": "only a classification head has it, which came with the key",
    "median_filter_width": "only for timestamps of tokens, which came with the key",
    "attention_bias": "NeoX: a bias that the file lacks starts at 0",
    "hidden_activation": "Gemma: None means the GELU that hidden_act names",
    "rotary_pct rotary_emb_base": "NeoX's old names, which 4.57 writes beside the new ones",
    "output_logits cache_implementation cache_config return_legacy_cache compile_config disable_compile": "speed, form",
    "prefill_chunk_size max_cache_len continuous_batching_config low_memory": "speed and memory",
    "num_assistant_tokens num_assistant_tokens_schedule assistant_confidence_threshold assistant_early_exit": "speed",
    "assistant_lookbehind target_lookbehind assistant_ensemble_weight is_assistant speculation_type use_mtp": "speed",
    "prompt_lookup_num_tokens max_matching_ngram_size": "speed",
}
_KNOWN = _TRANSLATED | {key for keys in HARMLESS for key in keys.split()} | set(_generation.SETTINGS)


def _flat(config):
    """By model type and key."""
    found = {}
    for key, value in vars(config).items():
        if hasattr(value, "model_type"):
            found.update(_flat(value))
        elif isinstance(value, (str, int, float, list, type(None))):
            found[f"{config.model_type} {key}"] = value
    return found


def settings(folder):
    """As this version has read them, with the defaults that it assumes."""
    if not (folder / "config.json").exists():
        return {}
    found = _flat(transformers.AutoConfig.from_pretrained(folder))
    found.update(dict.fromkeys(f"generation {key}" for key in vars(transformers.GenerationConfig())))
    return json.loads(json.dumps(found))


def _knows(model_type, key):
    if model_type == "generation":
        return key in vars(transformers.GenerationConfig())
    classes = {"clip_text_model": transformers.CLIPTextConfig, "clip_vision_model": transformers.CLIPVisionConfig}
    config_class = classes.get(model_type) or transformers.CONFIG_MAPPING[model_type]
    return key in signature(config_class.__init__).parameters or hasattr(config_class(), key)


def unmet(folder, writers):
    own = settings(folder)
    for name, value in writers.items():
        model_type, key = name.split()
        if key in _KNOWN or key.startswith("_") or (model_type, key) in {*SETTINGS, *DROPOUTS}:
            continue
        if not _knows(model_type, key) and (value is not None or model_type == "generation"):
            yield f"{name} is unknown"
        elif own.get(name, value) != value:
            yield f"{name} is {own[name]}, where the writer has {value}"
