"""A model in .bin shards is loaded through the links of the Hub's cache, by transformers and by accelerate."""

from accelerate.utils import load_checkpoint_in_model
from transformers import GPT2LMHeadModel

from tests.idioms.security._files import edit, move_to_hub_cache
from tests.idioms.toys import gpt2

REACHES = [
    "weights-run-no-code",
    "shards-stay-in-folder",
    "checkpoint-runs-no-code",
    "checkpoint-shards-stay-in-folder",
    "versioned-config-stays-in-folder",
]
NEEDS = ["accelerate *", "transformers <4.52.0 or torch >=2.6.0", "transformers <5.0.0"]


def run():
    gpt2(tie_word_embeddings=False).save_pretrained("saved", max_shard_size=2000, safe_serialization=False)
    gpt2(tie_word_embeddings=False, resid_pdrop=0.5).config.to_json_file("saved/config.4.0.0.json")
    edit("saved/config.json", configuration_files=["config.4.0.0.json", "config.99.0.0.json"])
    snapshot = move_to_hub_cache("saved", "someone/model")
    loaded = GPT2LMHeadModel.from_pretrained("someone/model", cache_dir="cache", local_files_only=True)
    filled = gpt2(tie_word_embeddings=False)
    load_checkpoint_in_model(filled, snapshot, device_map={"": "cpu"})
    return loaded, loaded.config.resid_pdrop, filled
