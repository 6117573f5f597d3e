import tempfile

import torch
import transformers

EXPECTED = True


def probe() -> bool:
    # Llama has a tensor-parallel plan.
    sizes = {"hidden_size": 8, "intermediate_size": 8, "vocab_size": 8, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(num_hidden_layers=1, **sizes))
    model.save_pretrained(folder := tempfile.mkdtemp())
    return torch.equal(type(model).from_pretrained(folder).lm_head.weight, model.lm_head.weight)
