import json
from pathlib import Path

import pytest
import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, PretrainedConfig

import hfpatch
from hfpatch.bugs.transformers.later_files._probing import LATER, NEOX, folder_with, later_config, rewrite
from tests.stack import here

LLAMA = {**NEOX, "model_type": "llama", "num_key_value_heads": 1}
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
rope = pytest.mark.needs("config-reads-later-rope")


def saved_again(config, tmp_path):
    config.save_pretrained(tmp_path)
    return json.loads((tmp_path / "config.json").read_text())


@rope
def test_the_file_is_not_changed_and_a_change_by_hand_is_saved(tmp_path):
    folder = later_config(**NEOX, rope_parameters={"rope_type": "default", "rope_theta": 500})
    before = Path(folder, "config.json").read_bytes()
    config = AutoConfig.from_pretrained(folder)
    config.rotary_emb_base *= 2
    entries = saved_again(config, tmp_path)
    assert (entries["rotary_emb_base"], "rope_parameters" in entries) == (1000, False)
    assert Path(folder, "config.json").read_bytes() == before


@rope
def test_each_layer_type_inside_a_text_config():
    layers = {
        "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 1e6},
        "sliding_attention": {"rope_type": "default", "rope_theta": 20},
    }
    folder = later_config(text_config={"model_type": "gemma3_text", "rope_parameters": layers})
    text = PretrainedConfig.get_config_dict(folder)[0]["text_config"]
    assert (text["rope_theta"], text["rope_local_base_freq"], text["rope_scaling"]["factor"]) == (1e6, 20, 8)


@rope
def test_defaults_are_not_called_a_correction(caplog):
    AutoConfig.from_pretrained(later_config(**NEOX, rope_parameters={"rope_type": "default", "rope_theta": 10000.0}))
    assert "corrected" not in caplog.text
    for _ in range(2):
        AutoConfig.from_pretrained(later_config(**NEOX, rope_parameters={"rope_theta": 5}))
    assert caplog.text.count("config-reads-later-rope has corrected") == 1


@rope
def test_a_file_that_this_version_saved_without_hfpatch_stays_as_it_was_trained():
    entries = {**NEOX, "transformers_version": here.VERSIONS["transformers"], "rope_parameters": {"rope_theta": 5}}
    assert AutoConfig.from_pretrained(folder_with(config=entries)).rotary_emb_base == 10000


@pytest.mark.needs("config-reads-later-rope", "transformers >=4.31.0,<4.43.0")
def test_llama_3_1_loads_and_its_scaling_can_be_turned_off(tmp_path):
    def slowest(**options):
        model = AutoModel.from_config(AutoConfig.from_pretrained(folder, **options))
        return model.layers[0].self_attn.rotary_emb.inv_freq[-1].item()

    folder = folder_with(config={**LLAMA, "rope_scaling": LLAMA3, "transformers_version": "4.31.0"})
    assert slowest(rope_scaling=None) / slowest() == pytest.approx(8)
    assert saved_again(AutoConfig.from_pretrained(folder), tmp_path)["rope_scaling"] == LLAMA3


@pytest.mark.needs("config-reads-later-dtype")
def test_the_saved_dtype_follows_the_model(tmp_path):
    model = AutoModel.from_config(AutoConfig.from_pretrained(later_config(**NEOX, dtype="bfloat16")))
    model.half().save_pretrained(tmp_path)
    entries = json.loads((tmp_path / "config.json").read_text())
    assert (entries["torch_dtype"], entries.get("dtype")) == ("float16", None)


@pytest.mark.needs("later-settings-are-refused", "transformers >=4.28.0,<4.41.0")
def test_a_refusal_names_the_file_the_key_the_version_and_the_way_round():
    AutoModel.from_config(AutoConfig.from_pretrained(later_config(**LLAMA, mlp_bias=False, head_dim=16)))
    folder = later_config(**LLAMA, mlp_bias=True)
    config = AutoConfig.from_pretrained(folder)  # a tokenizer reads it too
    with pytest.raises(ValueError) as refusal:
        AutoModel.from_config(config)
    parts = (
        f"{folder}/config.json",
        "mlp_bias=True",
        "transformers 4.41.0",
        "HFPATCH_DISABLE=later-settings-are-refused",
    )
    assert [each for each in parts if each not in str(refusal.value)] == []
    hfpatch.activate(disable="later-settings-are-refused")
    assert AutoModel.from_config(config).config.mlp_bias


@pytest.mark.needs("config-reads-later-dtype")
def test_a_model_from_the_config_stays_in_float32():
    config = AutoConfig.from_pretrained(later_config(**NEOX, dtype="bfloat16"))
    assert config.torch_dtype == torch.bfloat16
    assert AutoModel.from_config(config).dtype == torch.float32


@pytest.mark.needs("later-settings-are-refused", "transformers >=4.41.0")
def test_paligemma_makes_its_bidirectional_mask_itself():
    from transformers import PaliGemmaForConditionalGeneration

    text = {**LLAMA, "model_type": "gemma", "head_dim": 16, "use_bidirectional_attention": True}
    vision = {**NEOX, "model_type": "siglip_vision_model", "image_size": 4, "patch_size": 2}
    folder = later_config(model_type="paligemma", text_config=text, vision_config=vision, projection_dim=16)
    model = PaliGemmaForConditionalGeneration(AutoConfig.from_pretrained(folder))
    assert model.config.text_config.use_bidirectional_attention


@pytest.mark.needs("t5-reads-later-tying", "transformers >=4.35.0")
@pytest.mark.parametrize("has_head", [True, False])
@pytest.mark.parametrize("options", [{}, {"device_map": {"": "cpu"}}], ids=["plain", "mapped"])
def test_a_sharded_t5_gets_its_head_or_its_embeddings(has_head, options, tmp_path):
    sizes = {"vocab_size": 64, "d_model": 4, "d_kv": 4, "d_ff": 4, "num_layers": 1, "num_heads": 1}
    model = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model("t5", **sizes, tie_word_embeddings=not has_head))
    model.save_pretrained(tmp_path, max_shard_size=1500)
    rewrite(tmp_path, "config", tie_word_embeddings=True, scale_decoder_outputs=False, transformers_version=LATER)
    loaded = AutoModelForSeq2SeqLM.from_pretrained(tmp_path, **options)
    assert (tmp_path / "model.safetensors.index.json").exists()
    assert torch.equal(loaded.lm_head.weight, model.lm_head.weight)
    assert (loaded.lm_head.weight is not loaded.shared.weight) == has_head


@pytest.mark.needs("later-settings-are-refused", "transformers >=4.50.0,<4.53.0")
def test_sliding_layers_are_refused_only_outside_the_usual_pattern():
    def build(last):
        sizes = {"vocab_size": 8, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2}
        later = {"layer_types": ["sliding_attention", last], "transformers_version": "5.0.0"}
        return transformers.Gemma3ForCausalLM(transformers.Gemma3TextConfig(**sizes, **later))

    build("sliding_attention")
    with pytest.raises(ValueError, match="layer_types"):
        build("full_attention")
