"""Small models of the commonest families, each with a setting that an earlier version may get wrong."""

import copy

import torch
import transformers

IDS = torch.randint(3, 60, (2, 40), generator=torch.Generator().manual_seed(1))
_TOKENS = {"vocab_size": 64, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
_LAYERS = {"hidden_size": 32, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
_PLAIN = {**_TOKENS, **_LAYERS, "max_position_embeddings": 128, "initializer_range": 0.25}
_GROUPED = {**_PLAIN, "num_key_value_heads": 1}
_T5 = {
    "vocab_size": 64,
    "d_model": 16,
    "d_kv": 4,
    "d_ff": 24,
    "num_layers": 1,
    "num_heads": 2,
    "decoder_start_token_id": 0,
}
_WHISPER = {
    **_TOKENS,
    "decoder_start_token_id": 1,
    "d_model": 16,
    "num_mel_bins": 4,
    "max_source_positions": 8,
    **{f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads")},
    "encoder_ffn_dim": 8,
    "decoder_ffn_dim": 8,
    "max_target_positions": 48,
    "begin_suppress_tokens": None,
}
_VISION = {**_LAYERS, "image_size": 8, "patch_size": 4}
_SCALINGS = {
    "linear": {"factor": 2.0},
    "dynamic": {"factor": 3.0},
    "llama3": {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 24},
    "yarn": {"factor": 3.0, "original_max_position_embeddings": 16},
    "longrope": {"short_factor": [1.5] * 8, "long_factor": [3.0] * 8, "factor": 2.0},
}


def _scaled(sizes, kind, **more):
    shorter = {"max_position_embeddings": 32} if kind == "dynamic" else {}
    return {**sizes, **shorter, "rope_theta": 700.0, "rope_scaling": {"rope_type": kind, **_SCALINGS[kind], **more}}


# By name: the model type and its settings.
MODELS = {
    "llama": ("llama", _PLAIN),
    "llama-theta": ("llama", {**_PLAIN, "rope_theta": 90.0, "tie_word_embeddings": True}),
    **{f"llama-{kind}": ("llama", _scaled(_PLAIN, kind)) for kind in _SCALINGS},
    "llama-longrope-long": ("llama", _scaled(_PLAIN, "longrope", original_max_position_embeddings=21)),
    "llama-grouped": ("llama", _GROUPED),
    "llama-head-dim": ("llama", {**_PLAIN, "head_dim": 8}),
    "llama-mlp-bias": ("llama", {**_PLAIN, "mlp_bias": True}),
    "mistral": ("mistral", {**_GROUPED, "rope_theta": 90.0, "sliding_window": None}),
    "mistral-window": ("mistral", {**_GROUPED, "sliding_window": 6}),
    "mistral-yarn": ("mistral", {**_scaled(_GROUPED, "yarn"), "sliding_window": None, "head_dim": 16}),
    "mixtral": ("mixtral", {**_GROUPED, "num_local_experts": 2}),
    "mixtral-window": ("mixtral", {**_GROUPED, "num_local_experts": 2, "sliding_window": 6}),
    "qwen2": ("qwen2", {**_GROUPED, "rope_theta": 90.0, "tie_word_embeddings": True}),
    "qwen2-wide-window": (
        "qwen2",
        {**_GROUPED, "use_sliding_window": True, "sliding_window": 40, "max_window_layers": 1},
    ),
    **{f"qwen2-{kind}": ("qwen2", _scaled(_GROUPED, kind)) for kind in ("yarn", "dynamic")},
    "qwen2-window": ("qwen2", {**_GROUPED, "use_sliding_window": True, "sliding_window": 6, "max_window_layers": 1}),
    "gemma": ("gemma", {**_GROUPED, "head_dim": 16, "rope_theta": 90.0}),
    "gemma-linear": ("gemma", _scaled({**_GROUPED, "head_dim": 16}, "linear")),
    "phi": ("phi", {**_PLAIN, "rope_theta": 90.0, "partial_rotary_factor": 0.25}),
    "phi-llama3": ("phi", _scaled(_PLAIN, "llama3")),
    "neox": ("gpt_neox", {**_PLAIN, "rotary_pct": 0.5, "rotary_emb_base": 90}),
    "neox-yarn": (
        "gpt_neox",
        {**_PLAIN, "rotary_pct": 0.5, "rope_scaling": {"rope_type": "yarn", **_SCALINGS["yarn"]}},
    ),
    "gpt2": (
        "gpt2",
        {**_TOKENS, "n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 64, "initializer_range": 0.25},
    ),
    "bert": ("bert", _PLAIN),
    "t5": ("t5", _T5),
    "t5-own-head": ("t5", {**_T5, "tie_word_embeddings": False, "feed_forward_proj": "gated-gelu"}),
    "t5-unscaled": ("t5", {**_T5, "tie_word_embeddings": False}),
    "mt5-own-head": ("mt5", _T5),
    "whisper": ("whisper", _WHISPER),
    "clip": ("clip", {"text_config": {**_PLAIN, "eos_token_id": 63}, "vision_config": _VISION, "projection_dim": 8}),
    "clip-added-tokens": ("clip", {"text_config": {**_PLAIN, "eos_token_id": 20}, "vision_config": _VISION}),
}
_AUTO = {
    **dict.fromkeys(("t5", "mt5"), "AutoModelForSeq2SeqLM"),
    "bert": "AutoModelForMaskedLM",
    "whisper": "AutoModelForSpeechSeq2Seq",
    "clip": "AutoModel",
}


_TOWERS = {
    "text_config": {**_GROUPED, "model_type": "gemma", "head_dim": 16},
    "vision_config": {**_VISION, "model_type": "siglip_vision_model"},
}
_FOR_LLAVA = {
    "text_config": {**_PLAIN, "model_type": "llama"},
    "vision_config": {**_VISION, "model_type": "clip_vision_model"},
}
# Those whose weights have had other names. By name: the class and its settings.
RENAMED = {
    "clip-text": ("CLIPTextModel", _PLAIN),
    "clip-vision": ("CLIPVisionModel", _VISION),
    "llava": ("LlavaForConditionalGeneration", _FOR_LLAVA),
    "llava-tied": ("LlavaForConditionalGeneration", {**_FOR_LLAVA, "tie_word_embeddings": True}),
    "paligemma": ("PaliGemmaForConditionalGeneration", {**_TOWERS, "projection_dim": 32, "hidden_size": 32}),
    "paligemma-untied": (
        "PaliGemmaForConditionalGeneration",
        {**_TOWERS, "projection_dim": 32, "hidden_size": 32, "tie_word_embeddings": False},
    ),
    "vit": ("ViTModel", _VISION),
}


def build_renamed(name):
    torch.manual_seed(0)
    cls = getattr(transformers, RENAMED[name][0])
    model = cls(cls.config_class(**copy.deepcopy(RENAMED[name][1])))
    for each in model.parameters():
        torch.nn.init.normal_(each, std=0.25)
    return model


def load_renamed(name, folder):
    if not hasattr(transformers, RENAMED[name][0]):
        transformers.AutoConfig.from_pretrained(folder)  # it says which version has the class
    return getattr(transformers, RENAMED[name][0]).from_pretrained(folder).eval()


@torch.no_grad()
def renamed_results(model):
    """Versions put an image into a text in different ways, so each tower runs alone."""
    pixels, found = torch.arange(3 * 64.0).sin().view(1, 3, 8, 8), []
    modules = {name.rpartition(".")[2]: each for name, each in model.named_modules()}
    if model.main_input_name == "pixel_values" or "vision_tower" in modules:
        found.append(modules.get("vision_tower", model)(pixel_values=pixels)[0])
    if "language_model" in modules:
        text = getattr(modules["language_model"], "model", modules["language_model"])
        found.append(modules["lm_head"](text(input_ids=IDS[:1, :1])[0]))
    return {"numbers": torch.cat([each.flatten() for each in found or [model(input_ids=IDS)[0]]])}


def _auto_class(name):
    return getattr(transformers, _AUTO.get(MODELS[name][0], "AutoModelForCausalLM"))


def build(name):
    torch.manual_seed(0)
    model_type, settings = MODELS[name]
    model = _auto_class(name).from_config(transformers.AutoConfig.for_model(model_type, **copy.deepcopy(settings)))
    if name.endswith("own-head"):
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    for key, each in model.named_parameters():
        if key.endswith("bias"):
            torch.nn.init.normal_(each, std=0.25)
    return model.eval()


def load(name, folder, **options):
    return _auto_class(name).from_pretrained(folder, **options)


@torch.no_grad()
def results(model):
    """The second text is padded on the left, and the first is not."""
    kind, mask = model.config.model_type, torch.ones_like(IDS)
    wave = torch.arange(2 * 3 * 64.0).sin()
    if kind == "clip":
        ids = torch.cat([IDS, torch.full((2, 1), model.config.text_config.eos_token_id)], 1)
        return {"numbers": model(input_ids=ids, pixel_values=wave.view(2, 3, 8, 8)).logits_per_text}
    if kind == "whisper":
        return {"numbers": model(input_features=wave[:128].view(2, 4, 16), decoder_input_ids=IDS).logits}
    if model.config.is_encoder_decoder:
        return {"numbers": model(input_ids=IDS, decoder_input_ids=IDS[:, :6]).logits}
    mask[1, :3] = 0
    numbers = torch.cat([model(input_ids=IDS[:1]).logits, model(input_ids=IDS, attention_mask=mask).logits])[:, 3:]
    if kind == "bert":
        return {"numbers": numbers}
    prompt = {"input_ids": IDS[:1, :20], "attention_mask": mask[:1, :20], "pad_token_id": 0}
    return {"numbers": numbers, "tokens": model.generate(**prompt, max_new_tokens=3, do_sample=False).tolist()}
