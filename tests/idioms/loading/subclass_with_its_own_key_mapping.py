"""A subclass of a vision-language model loads what it has saved itself, and is given the names to translate."""

from transformers import CLIPVisionConfig, LlamaConfig, LlavaConfig, LlavaForConditionalGeneration

REACHES = ["vlm-subclass-gets-its-weights"]
NEEDS = ["vlm-subclass-gets-its-weights", "torch >=2.5.0"]


class Grounder(LlavaForConditionalGeneration):
    pass


def run():
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    vision, text = CLIPVisionConfig(**sizes, image_size=8, patch_size=4), LlamaConfig(**sizes, vocab_size=8)
    Grounder(LlavaConfig(vision_config=vision, text_config=text)).save_pretrained("model")
    return [Grounder.from_pretrained("model", **options) for options in ({}, {"key_mapping": {"^old": "model"}})]
