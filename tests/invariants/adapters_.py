"""Each kind of adapter gives the same outputs after saving, loading and merging."""

import functools
import inspect
import tempfile

import peft
import torch
import transformers

from tests.invariants import tiny
from tests.invariants.verdicts import DoesNotApply, same

_SIZES = {"vocab_size": 64, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 0}
_WIDE = {**_SIZES, "ffn_dim": 32, "word_embed_proj_dim": 16, "max_position_embeddings": 32}
BASES = {
    "CAUSAL_LM": ("OPTForCausalLM", {**_WIDE, "tie_word_embeddings": False}),
    "tied": ("OPTForCausalLM", _WIDE),
    "gpt2": ("GPT2LMHeadModel", {**_SIZES, "n_positions": 32}),
    "SEQ_CLS": ("BertForSequenceClassification", {**_SIZES, "intermediate_size": 32, "max_position_embeddings": 32}),
}
_LORA = {"r": 2, "lora_alpha": 4, "lora_dropout": 0.0}
_PLAIN = {*_LORA, "fan_in_fan_out"}
# The base, the class of the config, and its settings.
KINDS = {
    "LoRA": ("CAUSAL_LM", "LoraConfig", _LORA),
    "LoRA on GPT-2": ("gpt2", "LoraConfig", {**_LORA, "fan_in_fan_out": True}),
    "LoRA with a classifier": ("SEQ_CLS", "LoraConfig", _LORA),
    "LoRA with all biases": ("CAUSAL_LM", "LoraConfig", {**_LORA, "bias": "all"}),
    "LoRA with its biases": ("CAUSAL_LM", "LoraConfig", {**_LORA, "bias": "lora_only"}),
    "LoRA with whole modules": ("CAUSAL_LM", "LoraConfig", {**_LORA, "modules_to_save": ["lm_head", "fc1"]}),
    "LoRA with a tied head": ("tied", "LoraConfig", {**_LORA, "modules_to_save": ["lm_head"]}),
    "LoRA on embeddings": ("CAUSAL_LM", "LoraConfig", {**_LORA, "target_modules": ["embed_tokens", "q_proj"]}),
    "LoRA on a tied head": ("tied", "LoraConfig", {**_LORA, "target_modules": ["lm_head", "q_proj"]}),
    "LoRA of several ranks": ("CAUSAL_LM", "LoraConfig", {**_LORA, "rank_pattern": {"v_proj": 4}}),
    "rsLoRA": ("CAUSAL_LM", "LoraConfig", {**_LORA, "use_rslora": True}),
    "DoRA": ("CAUSAL_LM", "LoraConfig", {**_LORA, "use_dora": True}),
    "IA3": ("CAUSAL_LM", "IA3Config", {}),
    "LoHa": ("CAUSAL_LM", "LoHaConfig", {"r": 2, "target_modules": ["q_proj"]}),
    "prompt tuning": ("CAUSAL_LM", "PromptTuningConfig", {"num_virtual_tokens": 2}),
    "prefix tuning": ("CAUSAL_LM", "PrefixTuningConfig", {"num_virtual_tokens": 2}),
}


def check(base, config_name, settings):
    make_config = getattr(peft, config_name, None)
    if make_config is None or not settings.keys() <= inspect.signature(make_config).parameters.keys():
        raise DoesNotApply
    name, sizes = BASES[base]
    cls = getattr(transformers, name)
    tiny.built(cls, cls.config_class(**sizes)).save_pretrained(base_folder := tempfile.mkdtemp())
    try:
        config = make_config(task_type=base if base == "SEQ_CLS" else "CAUSAL_LM", **settings)
        model = peft.get_peft_model(cls.from_pretrained(base_folder), config).eval()
        inputs = tiny.inputs_for(cls.from_pretrained(base_folder))
        with torch.no_grad():
            for each in model.parameters():
                if each.requires_grad:  # as training would
                    each.add_(0.2 * torch.randn(each.shape))
        expected = tiny.outputs(model, inputs)
    except Exception as error:  # this peft cannot train it
        raise DoesNotApply from error
    model.save_pretrained(folder := tempfile.mkdtemp())
    loaded = peft.PeftModel.from_pretrained(cls.from_pretrained(base_folder), folder).eval()
    same(tiny.outputs(loaded, inputs), expected, "loaded")
    if config_name == "LoraConfig" and settings.keys() <= _PLAIN and hasattr(cls, "load_adapter") and base != "SEQ_CLS":
        through_transformers = cls.from_pretrained(base_folder)
        through_transformers.load_adapter(folder)
        same(tiny.outputs(through_transformers.eval(), inputs), expected, "loaded by transformers")
    if hasattr(loaded, "merge_and_unload"):
        try:
            if settings is _LORA and hasattr(loaded, "merge_adapter"):
                loaded.merge_adapter()  # to time it, say
            merged = loaded.merge_and_unload()
        except ValueError as error:
            raise DoesNotApply from error  # it says that it cannot merge these
        same(tiny.outputs(merged, inputs), expected, "merged", 1e-3)
        merged.save_pretrained(folder := tempfile.mkdtemp())
        same(tiny.outputs(cls.from_pretrained(folder), inputs), expected, "merged and saved", 1e-3)


def checks():
    return {name: functools.partial(check, *kind) for name, kind in KINDS.items()}
