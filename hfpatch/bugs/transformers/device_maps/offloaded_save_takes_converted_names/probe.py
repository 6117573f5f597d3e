import torch
import transformers

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = {"wrong tensors": 0}
_SIZES = {"vocab_size": 8, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}


def probe() -> object:
    is_five = not transformers.__version__.startswith("4.")
    if is_five:
        config = transformers.MixtralConfig(**_SIZES, num_attention_heads=2, num_key_value_heads=2, num_local_experts=2)
    else:
        config = transformers.BertConfig(**_SIZES, num_attention_heads=2)
    model = transformers.AutoModel.from_config(config)
    model.save_pretrained(first := folder())
    places = {"embed_tokens": "cpu", "layers": "disk", "norm": "cpu", "rotary_emb": "cpu"}
    options = {"device_map": places, "offload_folder": folder()} if is_five else {}  # 4 converts no weights
    type(model).from_pretrained(first, **options).save_pretrained(second := folder())
    again = type(model).from_pretrained(second).state_dict()
    return {"wrong tensors": sum(not torch.equal(again[name], each) for name, each in model.state_dict().items())}
