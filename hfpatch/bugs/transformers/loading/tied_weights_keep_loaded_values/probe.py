import torch
from transformers import RobertaConfig, RobertaForMaskedLM

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = [0.0, 1.0, 2.0, 3.0]


def probe() -> object:
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = RobertaForMaskedLM(RobertaConfig(**sizes, vocab_size=4))
    model.lm_head.bias.data = torch.arange(4.0)
    weights = {name: each for name, each in model.state_dict().items() if ".decoder." not in name}
    model.save_pretrained(saved := folder(), state_dict=weights)  # as the published checkpoints are
    return RobertaForMaskedLM.from_pretrained(saved).lm_head.decoder.bias.tolist()
