import peft
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"same logits": True}


def probe() -> object:
    model, ids = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=2)).eval(), torch.tensor([[1, 2]])
    model.save_pretrained(base := folder())
    tuned = peft.get_peft_model(model, peft.LoraConfig(init_lora_weights=False, fan_in_fan_out=True)).eval()
    tuned.save_pretrained(adapter := folder())
    loaded = GPT2LMHeadModel.from_pretrained(base)
    loaded.load_adapter(adapter)
    return {"same logits": torch.allclose(loaded.eval()(ids).logits, tuned(ids).logits)}
