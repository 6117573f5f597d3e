"""Writes the checkpoints that every program starts from. It runs on the old release."""

import json
import string
from pathlib import Path

import torch
import transformers

LLAMA = {"vocab_size": 32, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
BERT = {**LLAMA, "max_position_embeddings": 32, "hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
SPECIAL = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}


def write(folder):
    from tests.old_code.programs import llava
    from tests.old_code.remote import modeling_chuan as chuan
    from tests.old_code.remote import modeling_glm as glm
    from tests.old_code.remote.tokenization_letters import LetterTokenizer

    torch.manual_seed(0)
    for config, model in (
        (glm.GlmConfig, glm.GlmForConditionalGeneration),
        (chuan.ChuanConfig, chuan.ChuanForCausalLM),
    ):
        config.register_for_auto_class()
        model.register_for_auto_class("AutoModelForCausalLM")
    LetterTokenizer.register_for_auto_class()
    wide = {"initializer_range": 0.3}  # or every model would repeat one token
    models = {
        "glm": glm.GlmForConditionalGeneration(glm.GlmConfig(**SPECIAL, use_cache=True)),
        "chuan": chuan.ChuanForCausalLM(chuan.ChuanConfig(**SPECIAL)),
        "llava": llava.LlavaLlamaForCausalLM(llava.LlavaConfig(**LLAMA, **wide)),
        "llama": transformers.LlamaForCausalLM(transformers.LlamaConfig(**LLAMA, **wide)),
        "bert": transformers.BertForMaskedLM(transformers.BertConfig(**BERT, **wide)),
    }
    letters = Path(folder, "letters.txt")
    letters.write_text("\n".join(["<unk>", "<s>", "</s>", " ", ".", ":", *string.ascii_lowercase]))
    for name, model in models.items():
        model.save_pretrained(Path(folder, name), safe_serialization=name != "chuan")
        if name != "bert":
            LetterTokenizer(str(letters)).save_pretrained(Path(folder, name))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, "."]
    Path(folder, "bert", "vocab.txt").write_text("\n".join(words))
    Path(folder, "bert", "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer"}))
    Path(folder, "text.txt").write_text("a b c d e f .\n\ng h i\nj k l m n o p q\n")
