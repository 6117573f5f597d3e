"""A later CLIP's text model starts a deeper one. The EOS is the highest id of the text."""

from transformers import CLIPTextConfig, CLIPTextModel

from tests.idioms.later_files._files import IDS, SIZES, rewrite

REACHES = ["weights-take-later-names", "clip-pools-at-later-eos"]


def run():
    CLIPTextModel(CLIPTextConfig(**SIZES, bos_token_id=1, eos_token_id=7)).save_pretrained("model")
    rewrite("model/config.json", transformers_version="5.27.1")
    return CLIPTextModel.from_pretrained("model", num_hidden_layers=2)(IDS).pooler_output
