"""A conversion script makes each tensor contiguous, and writes the metadata that transformers asks for."""

from safetensors.torch import save_file

from tests.idioms.toys import gpt2

REACHES = ["safetensors-need-no-metadata", "save-takes-strided-tensors"]


def run():
    model = gpt2()
    projection = model.transformer.h[0].attn.c_proj
    projection.weight.data = projection.weight.data.t()
    model.config.save_pretrained("model")
    tensors = {name: each.clone().contiguous() for name, each in model.state_dict().items()}
    save_file(tensors, "model/model.safetensors", metadata={"format": "pt"})
    return type(model).from_pretrained("model")
