"""A model with a device map is saved with the keys and values that it has in memory."""

import pytest
import torch
import transformers

from tests import gpus
from tests.placement import scenarios


def assert_saves_the_same(model, device_map, folder):
    from safetensors.torch import load_file

    model.save_pretrained(folder / "first")
    placed = type(model).from_pretrained(folder / "first", device_map=device_map, offload_folder=str(folder / "disk"))
    placed.save_pretrained(folder / "second")
    first, second = (load_file(folder / name / "model.safetensors") for name in ("first", "second"))
    assert first.keys() == second.keys()
    assert all(torch.equal(each, second[name]) for name, each in first.items())
    assert placed.hf_device_map == device_map


@pytest.mark.needs("offloaded-save-finds-each-weight")
@pytest.mark.parametrize(("bias", "rest"), [("cpu", "disk"), (0, "cpu"), ("disk", "cpu")])
def test_bart_saves_its_offloaded_tie_once(bias, rest, tmp_path):
    if bias == 0:
        gpus.use_two()
    names = ("layers", "attention_heads", "ffn_dim")
    sizes = {f"{part}_{name}": 1 for part in ("encoder", "decoder") for name in names}
    model = transformers.BartForConditionalGeneration(transformers.BartConfig(vocab_size=8, d_model=4, **sizes))
    assert_saves_the_same(model, {"final_logits_bias": bias, "model": rest, "lm_head": rest}, tmp_path)


@pytest.mark.needs("offloaded-save-finds-each-weight", "transformers >=4.52.1")
@pytest.mark.parametrize("tied", [False, True])
def test_llava_is_saved_under_its_old_names(tied, tmp_path):
    gpus.use_two()
    vision = {**scenarios.SIZES["Llama"], "model_type": "clip_vision_model", "image_size": 4, "patch_size": 2}
    text = {**scenarios.SIZES["Llama"], "model_type": "llama", "tie_word_embeddings": tied}
    config = transformers.LlavaConfig(vision_config=vision, text_config=text, tie_word_embeddings=tied)
    places = {
        "model.vision_tower": 0,
        "model.multi_modal_projector": 0,
        "model.language_model": "cpu",
        "lm_head": "cpu",
    }
    assert_saves_the_same(transformers.LlavaForConditionalGeneration(config), places, tmp_path)


@pytest.mark.needs("offloaded-save-finds-each-weight", "transformers >=4.50.0,<4.54.0")
@pytest.mark.parametrize("safe", [False, True])
@pytest.mark.parametrize("shard_size", [8, "5GB"])
def test_the_layers_of_a_head_with_its_own_bias_are_saved(safe, shard_size, tmp_path):
    from safetensors.torch import load_file

    model, folder = scenarios.saved("BertForMaskedLM")
    places = {"bert.embeddings": "disk", "bert.encoder": "cpu", "cls": "disk"}
    placed = type(model).from_pretrained(folder, device_map=places, offload_folder=str(tmp_path / "disk"))
    placed.save_pretrained(tmp_path / "copy", safe_serialization=safe, max_shard_size=shard_size)
    read, pattern = (load_file, "*.safetensors") if safe else (torch.load, "*.bin")
    saved = {name: each for file in (tmp_path / "copy").glob(pattern) for name, each in read(file).items()}
    assert "cls.predictions.transform.dense.weight" in saved
    assert all(torch.equal(model.state_dict()[name], each) for name, each in saved.items())


@pytest.mark.needs("offloaded-save-finds-each-weight", "transformers >=4.50.0,<4.54.0")
def test_a_model_that_the_library_can_save_is_read_one_shard_at_a_time(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1}
    sizes.update(conv_dim=(4,), conv_stride=(2,), conv_kernel=(2,), num_conv_pos_embedding_groups=1)
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(**sizes))
    model.save_pretrained(tmp_path / "first")
    parts = "masked_spec_embed feature_extractor feature_projection encoder.pos_conv_embed encoder.layer_norm"
    places = {f"wav2vec2.{name}": "cpu" for name in parts.split()}
    places.update({"wav2vec2.encoder.layers": "disk", "lm_head": "cpu"})
    placed = type(model).from_pretrained(tmp_path / "first", device_map=places, offload_folder=str(tmp_path / "disk"))
    with pytest.warns(UserWarning, match="exceeds the `shard_size`"):  # only said where it reads them itself
        placed.save_pretrained(tmp_path / "copy", max_shard_size=500)
    again = type(model).from_pretrained(tmp_path / "copy").state_dict()
    assert all(torch.equal(again[name], each) for name, each in model.state_dict().items())


@pytest.mark.needs("offloaded-save-finds-each-weight", "transformers >=4.50.0,<4.54.0")
def test_embeddings_that_were_resized_on_the_disk_are_not_saved_in_their_old_size(tmp_path):
    model, folder = scenarios.saved("BertForMaskedLM")
    places = {"bert.embeddings": "disk", "bert.encoder": "cpu", "cls": "disk"}
    placed = type(model).from_pretrained(folder, device_map=places, offload_folder=str(tmp_path / "disk"))
    placed.resize_token_embeddings(model.config.vocab_size - 1)
    with pytest.raises(ValueError, match="resized"):
        placed.save_pretrained(tmp_path / "copy")


@pytest.mark.needs("offloaded-weights-are-saved", "transformers >=4.35.0")
def test_a_table_that_was_given_another_size_on_the_disk_is_not_saved_in_its_old_size(tmp_path):
    model, folder = scenarios.saved("LlamaForCausalLM")
    places = {"model": "cpu", "lm_head": "disk"}
    placed = type(model).from_pretrained(folder, device_map=places, offload_folder=str(tmp_path / "disk"))
    placed.lm_head.weight = torch.nn.Parameter(placed.lm_head.weight[:-1])
    with pytest.raises(ValueError, match="weight was resized"):
        placed.save_pretrained(tmp_path / "copy")


@pytest.mark.needs("offloaded-weights-are-saved", "transformers >=4.35.0")
@pytest.mark.parametrize("safe", [True, False])
@pytest.mark.parametrize("shard", [5000, "1GB"])
def test_an_offloaded_model_does_not_write_over_the_files_that_it_reads(safe, shard, tmp_path):
    model, _ = scenarios.saved("LlamaForCausalLM")
    folder, places = tmp_path / "model", {"model": "disk", "lm_head": "cpu"}
    model.save_pretrained(folder, max_shard_size=shard, safe_serialization=safe)
    placed = type(model).from_pretrained(folder, device_map=places, offload_folder=str(tmp_path / "disk"))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(ValueError, match="Save it to another folder"):
        placed.save_pretrained(folder, max_shard_size=4200, safe_serialization=safe)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.needs("offloaded-weights-are-saved", "transformers >=4.37.0", "torch >=2.1.0")
def test_nor_over_those_in_a_subfolder_though_it_may_write_twice_to_another(tmp_path):
    model, _ = scenarios.saved("LlamaForCausalLM")
    folder, places = tmp_path / "run", {"model": "disk", "lm_head": "cpu"}
    for each in (folder, folder / "checkpoint-1"):
        model.save_pretrained(each, safe_serialization=False)
    options = {"subfolder": "checkpoint-1", "device_map": places, "offload_folder": str(tmp_path / "disk")}
    placed = type(model).from_pretrained(folder, **options)
    with pytest.raises(ValueError, match="Save it to another folder"):
        placed.save_pretrained(folder / "checkpoint-1", safe_serialization=False)
    for _ in range(2):
        placed.save_pretrained(folder / "copy", safe_serialization=False)
    assert torch.equal(type(model).from_pretrained(folder / "copy").model.norm.weight, model.model.norm.weight)


@pytest.mark.needs("offloaded-weights-are-saved", "transformers >=4.35.0", "peft >=0.5.0")
def test_saving_only_an_adapter_reads_no_offloaded_weight(tmp_path):
    from peft import LoraConfig

    model, folder = scenarios.saved("LlamaForCausalLM")
    places = {"model": "cpu", "lm_head": "disk"}
    placed = type(model).from_pretrained(folder, device_map=places, offload_folder=str(tmp_path / "disk"))
    placed.lm_head.weight = torch.nn.Parameter(placed.lm_head.weight[:-1])
    placed.add_adapter(LoraConfig(target_modules=["q_proj"]))
    placed.save_pretrained(tmp_path / "adapter")
    assert (tmp_path / "adapter" / "adapter_model.safetensors").exists()


@pytest.mark.needs("placed-model-saves-each-tie", "accelerate >=0.31.0")  # an older one saves nothing offloaded
def test_bert_saves_both_ties_beside_an_offloaded_block(tmp_path):
    gpus.use_two()
    model, _ = scenarios.saved("BertForMaskedLM")
    assert_saves_the_same(model, scenarios.spread(model, 0, "cpu"), tmp_path)


@pytest.mark.needs("offloaded-save-takes-converted-names", "transformers >=5.5.0")
def test_offloaded_query_key_and_value_are_all_in_the_tensor_that_is_saved(tmp_path):
    sizes = {
        "vocab_size": 8,
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    model = transformers.NomicBertModel(transformers.NomicBertConfig(**sizes))
    model.save_pretrained(tmp_path / "first")
    places = {name: "disk" if name == "layers" else "cpu" for name, _ in model.named_children()}
    offloaded = type(model).from_pretrained(tmp_path / "first", device_map=places, offload_folder=tmp_path / "spill")
    offloaded.save_pretrained(tmp_path / "second")
    again = type(model).from_pretrained(tmp_path / "second").state_dict()
    assert all(torch.equal(again[name], each) for name, each in model.state_dict().items())
