import torch
import transformers

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.transformers._probe_trainer import trainer_for

EXPECTED = {"lost": 0}
_SIZES = {"vocab_size": 8, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}


def probe() -> object:
    if hasattr(transformers, "MixtralConfig"):
        config = transformers.MixtralConfig(**_SIZES, num_key_value_heads=2, num_local_experts=2)
    else:
        config = transformers.BertConfig(**_SIZES)
    trained, fresh = (transformers.AutoModel.from_config(config) for _ in range(2))
    trainer_for(trained, None).save_model(saved := folder())
    trainer_for(fresh, None)._load_from_checkpoint(saved)
    return {"lost": sum(not torch.equal(*pair) for pair in zip(trained.parameters(), fresh.parameters()))}
