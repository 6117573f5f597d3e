"""Saves a small LLaVA with the library's class, and loads it with a subclass."""

import torch
import transformers

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"lost": 0}
_SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}


def probe() -> object:
    if hasattr(transformers, "LlavaConfig"):
        vision = transformers.CLIPVisionConfig(**_SIZES, image_size=8, patch_size=4)
        config = transformers.LlavaConfig(
            vision_config=vision, text_config=transformers.LlamaConfig(**_SIZES, vocab_size=8)
        )
        model = transformers.LlavaForConditionalGeneration(config)
    else:
        model = transformers.BertModel(transformers.BertConfig(**_SIZES, vocab_size=8))
    cls, weights = type("Grounder", (type(model),), {}), model.state_dict()
    model.save_pretrained(saved := folder())
    if hasattr(model, "lm_head") and transformers.__version__.startswith("4.52"):  # it saves the new names
        from safetensors.torch import save_file

        old = {_old_name(name): each for name, each in weights.items()}
        save_file(old, f"{saved}/model.safetensors", {"format": "pt"})
    loaded = cls.from_pretrained(saved).state_dict()  # type: ignore[attr-defined]
    return {"lost": sum(not torch.equal(loaded[name], each) for name, each in weights.items())}


def _old_name(name: str) -> str:
    name = name.replace("model.language_model.", "language_model.model.").replace("lm_head", "language_model.lm_head")
    return name[len("model.") :] if name.startswith("model.") else name
