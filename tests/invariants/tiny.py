"""A tiny model of any architecture, from its auto class and its default config."""

import inspect
import itertools
import re

import torch
import transformers
from transformers.models.auto import modeling_auto

VOCABULARY = 128
MOST_PARAMETERS = 3_000_000
# An architecture is built with the first of these heads that it has.
HEADS = {
    "seq2seq": "MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES",
    "speech": "MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING_NAMES",
    "image-text": "MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES",
    "masked": "MODEL_FOR_MASKED_LM_MAPPING_NAMES",
    "causal": "MODEL_FOR_CAUSAL_LM_MAPPING_NAMES",
    "vision2seq": "MODEL_FOR_VISION_2_SEQ_MAPPING_NAMES",
    "image": "MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES",
    "audio": "MODEL_FOR_AUDIO_CLASSIFICATION_MAPPING_NAMES",
    "base": "MODEL_MAPPING_NAMES",
    "classifier": "MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES",
}
_LAYERS = re.compile(r"(.*_)?(layers?|depth|num_blocks)|n_layers?|num_layers_\w+")
# The first pattern that a setting's name fits gives its value, for a width of 32.
_SIZES = {
    r".*vocab_size.*|n_words": VOCABULARY,
    r"(.*_)?(n|num)_(key_value|kv|query)_(heads|groups)|.*num_(key|value)_heads": 2,
    r"(.*_)?heads?|n_head|.*_heads_\w+": 2,
    r"qk_rope_head_dim|qk_nope_head_dim|rotary_dim|.*state_size|.*d_state": 8,
    r".*head_(dim|size)|d_kv|d_head|dim_head|kv_channels|.*_lora_rank": 16,
    r".*(experts?_per_tok(en)?|top_?k|moe_k|selected_experts)": 2,
    r"n_groups?|topk_group|mamba_n_groups": 1,
    r".*experts": 4,
    r".*(intermediate|ffn|mlp|feed_?forward|inner|_ff|^ff|dff).*": 64,
    r".*(hidden|embed|embd|_dim|^dim|d_model|width|projection|bottleneck|emb_size|channels).*": 32,
    r"image_size|sample_size": 32,
    r".*patch_size": 8,
    r".*(position_embeddings|_positions|n_ctx|seq_len|context_length)": 64,
}
_KEPT = re.compile(r"num_channels|in_channels|type_vocab_size|num_mel_bins|.*(_id|_index|_factor|_ratio|_groups)")


class CannotBeBuilt(Exception):
    pass


def architectures():
    return sorted({name for head in HEADS.values() for name in getattr(modeling_auto, head, ())})


def classes(subject):
    """`subject` is a model type, or `TYPE:HEAD`."""
    model_type, _, wanted = subject.partition(":")
    for head in [wanted] if wanted else HEADS:
        name = getattr(modeling_auto, HEADS[head], {}).get(model_type)
        if name and (model_type, head) != ("clip", "image"):  # people use both of its towers
            yield head, getattr(transformers, name if isinstance(name, str) else name[0])


def _shrunk(settings, layers, scale):
    """The settings that differ from the default's."""
    counts = {value for name, value in settings.items() if type(value) is int and _LAYERS.fullmatch(name)}
    changes, free_ids = {}, itertools.count(VOCABULARY - 1, -1)
    for name, value in settings.items():
        size = next((size for pattern, size in _SIZES.items() if re.fullmatch(pattern, name)), None)
        if isinstance(value, dict) and ("model_type" in value or name.endswith("_config")):
            changes[name] = {**{k: v for k, v in value.items() if k == "model_type"}, **_shrunk(value, layers, scale)}
        elif re.fullmatch(r".*(token_ids?|_index|token|_idx)", name) and isinstance(value, (int, list)):
            if max(value if isinstance(value, list) else [value], default=0) >= VOCABULARY:
                changes[name] = next(free_ids)
        elif (name, value) == ("top_k", 50):  # that of generate(), which every config had
            continue
        elif name.endswith("suppress_tokens"):
            changes[name] = None
        elif name in ("rope_scaling", "rope_parameters"):
            if re.search("qwen.*_vl|qwen3_5", settings.get("model_type", "")):  # three parts of half a head
                changes[name] = {**(value or {"type": "mrope"}), "mrope_section": [2 * scale, 3 * scale, 3 * scale]}
        elif value is None and name in ("head_dim", "num_experts_per_tok", "vocab_size") and layers == 4:
            changes[name] = size * (scale if name == "head_dim" else 1)
        elif name in ("mamba_d_head", "head_dim", "mamba_head_dim") and {"expand", "mamba_expand"} & settings.keys():
            changes[name] = 32 * scale
        elif type(value) is int and _LAYERS.fullmatch(name):
            changes[name] = min(value, layers)
        elif type(value) is int and size and not _KEPT.fullmatch(name):
            changes[name] = min(value, size * (scale if size in (16, 32, 64) and name != "image_size" else 1))
        elif isinstance(value, (list, tuple)) and name.endswith("heads"):
            changes[name] = [2] * (min(len(value), layers) if len(value) in counts else len(value))
        elif isinstance(value, (list, tuple)) and len(value) in counts and len(value) > layers:
            kinds = list({repr(each): each for each in value}.values())
            changes[name] = [kinds[n % len(kinds)] for n in range(layers)]
        elif isinstance(value, (list, tuple)) and value and all(type(each) is int for each in value):
            if name.startswith("depth") or name.endswith("depths"):
                changes[name] = [1] * len(value)
            elif size in (32, 64):
                changes[name] = [min(each, max(each // 8, 8) if scale > 1 else size) for each in value]
    return changes


def _configs(cls):
    default = cls.config_class().to_dict()
    fillers = {"pad_token_id": 0, **({"decoder_start_token_id": 0} if default.get("is_encoder_decoder") else {})}
    fillers = {name: value for name, value in fillers.items() if default.get(name) is None}
    for layers, scale in ((2, 1), (4, 2), (8, 1)):
        yield lambda layers=layers, scale=scale: cls.config_class(**{**_shrunk(default, layers, scale), **fillers})


def inputs_for(model, rows=2):
    named, config = inspect.signature(model.forward).parameters, model.config
    generator, main = torch.Generator().manual_seed(1), model.main_input_name
    ids = torch.randint(4, 60, (rows, 6), generator=generator)
    vision = getattr(config, "vision_config", config)
    size = getattr(vision, "image_size", None) or 32
    size = [size] * 2 if isinstance(size, int) else list(size)[-2:]
    frames = 2 * getattr(config, "max_source_positions", 32)
    shapes = {
        "pixel_values": (getattr(vision, "num_channels", 3), *size),
        "input_values": (1600,),
        "input_features": (getattr(config, "num_mel_bins", 80), frames),
    }
    has_two_towers = hasattr(model, "logit_scale") and "pixel_values" in named
    wanted = ["input_ids", "pixel_values"] if has_two_towers else [main if main in named else "pixel_values"]
    found = {name: torch.randn(rows, *shapes[name], generator=generator) if name in shapes else ids for name in wanted}
    if "input_ids" in found and config.is_encoder_decoder:
        found["input_ids"] = torch.cat([ids[:, :-1], torch.full((rows, 1), _first(config.eos_token_id) or 1)], 1)
    if config.model_type == "clip":  # it pools at the end token, which its tokenizer always adds
        found["input_ids"] = torch.cat([ids[:, :-1], torch.full((rows, 1), config.text_config.eos_token_id)], 1)
    if "input_ids" in found and "attention_mask" in named:
        found["attention_mask"] = torch.ones_like(ids)
    if config.is_encoder_decoder and "decoder_input_ids" in named:
        found["decoder_input_ids"] = ids.flip(1)
    return found


def _first(ids):
    return ids[0] if isinstance(ids, list) else ids


def built(cls, config):
    """No weight keeps its initial value, so that one which is initialised anew shows."""
    torch.manual_seed(0)
    model = cls(config).eval()
    with torch.no_grad():
        for each in model.parameters():
            if each.requires_grad:
                each.copy_(each.nan_to_num(0.0) + 0.05 * torch.randn(each.shape))
    return model


def outputs(model, inputs, device="cpu"):
    torch.manual_seed(0)
    with torch.no_grad():
        found = model(**{name: each.to(device) for name, each in inputs.items()})
    values = [found.logits] if getattr(found, "logits", None) is not None else _values(found)
    return next(each for each in values if torch.is_tensor(each) and each.is_floating_point()).float().cpu()


def _values(found):
    return found.values() if isinstance(found, dict) else found if isinstance(found, tuple) else [found]


def find(subject):
    """The head, the class and a function that makes its config."""
    errors = []
    for head, cls in itertools.islice(classes(subject), 2):
        try:
            makers = list(_configs(cls))
        except Exception as error:
            errors.append(f"no default config: {error}")
            continue
        for make_config in makers:
            try:
                _try(cls, make_config)
                return head, cls, make_config
            except Exception as error:
                errors.append(f"{type(error).__name__}: {error}")
    raise CannotBeBuilt(" ".join(errors[0].split())[:150] if errors else "this release does not have it")


def _try(cls, make_config):
    from accelerate import init_empty_weights

    with init_empty_weights():
        count = sum(each.numel() for each in cls(make_config()).parameters())
    if count > MOST_PARAMETERS:
        raise ValueError("it stays too large")
    model = built(cls, make_config())
    first = outputs(model, inputs_for(model))
    if not first.isfinite().all() or not first.abs().max() or not torch.equal(first, outputs(model, inputs_for(model))):
        raise ValueError("its outputs are not finite, all zero, or not the same twice")
