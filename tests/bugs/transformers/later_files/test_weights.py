import pytest
import torch
import transformers

from hfpatch.bugs.transformers.later_files._probing import LATER, clip_text, rewrite, save_as_later

SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1}
TEXT = {**SIZES, "vocab_size": 8, "bos_token_id": 0, "eos_token_id": 6}
VISION = {**SIZES, "image_size": 4, "patch_size": 2}
IDS = torch.tensor([[0, 7, 6]])
names = pytest.mark.needs("weights-take-later-names")
pooling = pytest.mark.needs("clip-pools-at-later-eos")


def saved(cls, folder, version=LATER, **settings):
    model = cls(cls.config_class(**settings)).eval()
    model.save_pretrained(folder)
    rewrite(folder, "config", transformers_version=version)
    return model


def pooled_at(model):
    output = model(IDS)
    return [torch.equal(output.pooler_output[0], each) for each in output.last_hidden_state[0]].index(True)


@names
def test_a_part_is_dropped_and_another_added(tmp_path):
    model = saved(transformers.ViTModel, tmp_path, **VISION)
    loaded = transformers.ViTModel.from_pretrained(tmp_path, add_pooling_layer=False, use_mask_token=True)
    assert torch.equal(loaded.embeddings.cls_token, model.embeddings.cls_token)


@names
def test_a_shorter_decoder_gets_cross_attention(tmp_path):
    model = saved(transformers.GPT2LMHeadModel, tmp_path, **TEXT)
    loaded = transformers.GPT2LMHeadModel.from_pretrained(tmp_path, n_layer=1, add_cross_attention=True)
    assert torch.equal(loaded.transformer.h[0].mlp.c_fc.weight, model.transformer.h[0].mlp.c_fc.weight)


@pytest.mark.needs("weights-take-later-names", "transformers >=4.36.0,<5.0.0")
def test_a_dense_model_starts_a_mixture_of_experts(tmp_path):
    model = saved(transformers.MistralForCausalLM, tmp_path, **TEXT, num_key_value_heads=1)
    loaded = transformers.MixtralForCausalLM.from_pretrained(tmp_path, num_local_experts=2)
    assert torch.equal(loaded.lm_head.weight, model.lm_head.weight)


@names
def test_an_own_class_drops_a_tower_and_adds_the_librarys_layers(tmp_path):
    from transformers.models.clip.modeling_clip import CLIPEncoder

    class Fusing(transformers.CLIPModel):
        def __init__(self, config):
            super().__init__(config)
            del self.vision_model
            self.fusion = CLIPEncoder(config.text_config)

    model = saved(transformers.CLIPModel, tmp_path, text_config=TEXT, vision_config=VISION)
    assert torch.equal(Fusing.from_pretrained(tmp_path).text_projection.weight, model.text_projection.weight)


@names
@pytest.mark.parametrize("dropped,lacking", [("self_attn.", "self_attn"), ("final_", "final_layer_norm")])
def test_a_weight_under_a_name_that_cannot_be_guessed_is_refused(dropped, lacking, tmp_path):
    save_as_later(clip_text(), tmp_path, dropped)
    with pytest.raises(ValueError, match=f"{lacking}.* would get no value"):
        transformers.CLIPTextModel.from_pretrained(tmp_path)


@pooling
def test_a_later_clip_leaves_the_pooling_of_another_alone(tmp_path):
    saved(transformers.CLIPTextModel, tmp_path, **TEXT)
    later, own = transformers.CLIPTextModel.from_pretrained(tmp_path), clip_text(eos_token_id=6)
    assert (pooled_at(later), pooled_at(own)) == (2, 1)


@pooling
def test_the_text_tower_of_a_whole_clip_pools_at_its_eos_when_saved_again_too(tmp_path):
    saved(transformers.CLIPModel, tmp_path, text_config=TEXT, vision_config=VISION)
    rewrite(tmp_path, "config", text_config={**TEXT, "model_type": "clip_text_model"})  # without a version
    transformers.CLIPModel.from_pretrained(tmp_path).save_pretrained(tmp_path / "again")
    assert [pooled_at(transformers.CLIPTextModel.from_pretrained(tmp_path / each)) for each in ("", "again")] == [2, 2]
