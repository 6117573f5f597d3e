import torch
from transformers import BertConfig, BertForMaskedLM

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = [0.0, 1.0, 2.0, 3.0]


def probe() -> object:
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = BertForMaskedLM(BertConfig(**sizes, vocab_size=4))
    model.cls.predictions.bias.data = torch.arange(4.0)
    weights = {name: each for name, each in model.state_dict().items() if not name.endswith("decoder.bias")}
    model.save_pretrained(saved := folder(), state_dict=weights)  # as the published checkpoints are
    bias = BertForMaskedLM.from_pretrained(saved, low_cpu_mem_usage=True).cls.predictions.decoder.bias
    return None if bias.is_meta else bias.tolist()
