"""An offloaded model whose weights need no other names is saved."""

from transformers import LlamaConfig, LlamaForCausalLM

REACHES = ["offloaded-save-takes-converted-names"]
NEEDS = ["offloaded-save-takes-converted-names"]


def run():
    config = LlamaConfig(vocab_size=8, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2)
    LlamaForCausalLM(config).save_pretrained("first")
    places = {f"model.{name}": "cpu" for name in ("embed_tokens", "norm", "rotary_emb")}
    places.update({"model.layers": "disk", "lm_head": "cpu"})
    LlamaForCausalLM.from_pretrained("first", device_map=places, offload_folder="spill").save_pretrained("second")
    return LlamaForCausalLM.from_pretrained("second")
