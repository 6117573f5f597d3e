"""An adapted model gives the same logits after it is saved, loaded or merged."""

import pytest
import torch

pytestmark = pytest.mark.needs("peft")
IDS, PICTURE = torch.tensor([[2, 3, 4]]), torch.ones(1, 3, 4, 4)
SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}


def tuned(**settings):
    from hfpatch.bugs.peft.adapters._probing import Tuned

    return Tuned(**settings)


def offloaded(adapted, folder):
    places = dict.fromkeys(("embed_tokens", "embed_positions", "final_layer_norm"), "cpu")
    places = {f"model.decoder.{name}": place for name, place in {**places, "layers": "disk"}.items()}
    return adapted.base(device_map={**places, "lm_head": "cpu"}, offload_folder=str(folder))


@pytest.mark.needs("adapter-loads-on-disk-offload", "peft >=0.5.0")
@pytest.mark.parametrize(
    "options", [{}, pytest.param({"low_cpu_mem_usage": True}, marks=pytest.mark.needs("peft >=0.13.0"))]
)
def test_trained_biases_reach_an_offloaded_layer(options, tmp_path):
    adapted = tuned(bias="all")
    assert adapted.is_same(adapted.loaded(offloaded(adapted, tmp_path), **options))


@pytest.mark.needs("adapter-saves-its-biases")
def test_a_compiled_model_is_saved_under_its_own_names():
    from peft import get_peft_model_state_dict

    model = tuned(bias="lora_only").model
    names = get_peft_model_state_dict(torch.compile(model), unwrap_compiled=True).keys()
    assert names == get_peft_model_state_dict(model).keys()


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0")
@pytest.mark.parametrize("adapted", ["lm_head", "shared"])
def test_bart_keeps_its_other_tables_when_the_head_is_untied(adapted, tmp_path, caplog):
    from peft import LoraConfig, get_peft_model
    from transformers import BartConfig, BartForConditionalGeneration

    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 8}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    base = BartForConditionalGeneration(BartConfig(vocab_size=8, d_model=8, **sizes))
    model = get_peft_model(base, LoraConfig(r=2, target_modules=[adapted], init_lora_weights=False)).eval()
    right = model(input_ids=IDS).logits
    model.merge_and_unload().save_pretrained(tmp_path)
    assert torch.allclose(type(base).from_pretrained(tmp_path)(input_ids=IDS).logits, right, atol=1e-5)
    assert "Save the adapter" not in caplog.text


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0")
@pytest.mark.parametrize("trained", ["decoder", "cls", "word_embeddings"])
def test_bert_keeps_the_end_that_was_trained(trained, tmp_path):
    from peft import LoraConfig, get_peft_model
    from transformers import BertConfig, BertForMaskedLM

    config = BertConfig(vocab_size=8, hidden_size=8, intermediate_size=8, num_attention_heads=2, num_hidden_layers=1)
    model = get_peft_model(BertForMaskedLM(config), LoraConfig(r=2, modules_to_save=[trained])).eval()
    for each in (each for each in model.parameters() if each.requires_grad):
        torch.nn.init.normal_(each)
    right = model(input_ids=IDS).logits
    model.merge_and_unload().save_pretrained(tmp_path)
    assert torch.allclose(BertForMaskedLM.from_pretrained(tmp_path)(input_ids=IDS).logits, right, atol=1e-4)


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0,<0.19.0", "transformers <5.0.0")
@pytest.mark.parametrize("trained", [[], ["lm_head"]], ids=str)
def test_a_merged_t5_that_cannot_be_loaded_back_says_so(trained, caplog):
    from peft import LoraConfig, get_peft_model
    from transformers import T5Config, T5ForConditionalGeneration

    base = T5ForConditionalGeneration(T5Config(vocab_size=8, d_model=8, d_ff=8, num_layers=1))
    model = get_peft_model(base, LoraConfig(r=2, target_modules=["q"], modules_to_save=trained or None))
    for each in (each for each in model.parameters() if each.requires_grad):
        torch.nn.init.normal_(each)
    model.merge_and_unload()
    assert ("Save the adapter" in caplog.text) == bool(trained)


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0")
@pytest.mark.parametrize("settings", [{"modules_to_save": ["cls"]}, {"target_modules": ["decoder"]}], ids=str)
def test_berts_head_still_learns_after_merging_and_unmerging(settings):
    from peft import LoraConfig, get_peft_model
    from transformers import BertConfig, BertForMaskedLM

    config = BertConfig(vocab_size=8, hidden_size=8, intermediate_size=8, num_attention_heads=2, num_hidden_layers=1)
    model = get_peft_model(BertForMaskedLM(config), LoraConfig(r=2, bias="all", **settings))
    held = {torch.nn.init.normal_(each) for each in model.parameters() if each.requires_grad}
    model.merge_adapter()
    model.unmerge_adapter()
    model(input_ids=IDS, labels=IDS).loss.backward()
    assert all(each in held for each in model.parameters() if each.grad is not None)


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0,<0.19.0")
def test_a_head_that_is_tied_to_the_decoders_own_table_is_left_alone(caplog):
    from peft import LoraConfig, get_peft_model
    from transformers import MarianConfig, MarianMTModel

    sizes = {"vocab_size": 8, "d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "pad_token_id": 0}
    base = MarianMTModel(MarianConfig(share_encoder_decoder_embeddings=False, **sizes))
    merged = get_peft_model(base, LoraConfig(r=2, target_modules=["q_proj"])).merge_and_unload()
    assert merged.config.tie_word_embeddings
    assert merged.lm_head.weight is merged.model.decoder.embed_tokens.weight
    assert "Save the adapter" not in caplog.text


@pytest.mark.needs("merged-head-is-untied", "transformers >=4.36.0")
def test_llava_keeps_its_trained_head(tmp_path):
    from transformers import LlavaConfig, LlavaForConditionalGeneration

    text = {"model_type": "llama", "vocab_size": 8, "tie_word_embeddings": True, **SIZES}
    config = LlavaConfig(vision_config={"model_type": "clip_vision_model", **SIZES}, text_config=text)
    config.image_seq_length = 0  # or 4.47 looks for a picture
    model = with_a_trained_head(LlavaForConditionalGeneration(config), "q_proj")
    right = model(input_ids=IDS).logits
    model.merge_and_unload().save_pretrained(tmp_path)
    loaded = LlavaForConditionalGeneration.from_pretrained(tmp_path)
    assert torch.allclose(loaded(input_ids=IDS).logits, right, atol=1e-4)


def with_a_trained_head(base, target):
    from peft import LoraConfig, get_peft_model

    model = get_peft_model(base, LoraConfig(r=2, target_modules=[target], modules_to_save=["lm_head"])).eval()
    for each in (each for each in model.parameters() if each.requires_grad):
        torch.nn.init.normal_(each)
    return model


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0")
def test_a_captioning_model_keeps_its_decoders_trained_head(tmp_path):
    from transformers import GPT2Config, VisionEncoderDecoderConfig, VisionEncoderDecoderModel, ViTConfig

    parts = ViTConfig(**SIZES, image_size=4, patch_size=2), GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=2)
    base = VisionEncoderDecoderModel(VisionEncoderDecoderConfig.from_encoder_decoder_configs(*parts))
    model, inputs = with_a_trained_head(base, "c_attn"), {"pixel_values": PICTURE, "decoder_input_ids": IDS}
    right = model(**inputs).logits
    model.merge_and_unload().save_pretrained(tmp_path)
    assert torch.allclose(type(base).from_pretrained(tmp_path)(**inputs).logits, right, atol=1e-4)


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0,<0.18.0")
def test_a_wrapper_that_shows_only_its_head_is_merged():
    from peft import LoraConfig, get_peft_model

    class Wrapper(torch.nn.Sequential):
        def get_output_embeddings(self):
            return self[1]

    base = Wrapper(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2))
    model = get_peft_model(base, LoraConfig(target_modules=["0"], init_lora_weights=False))
    right = model(torch.ones(2))
    assert torch.allclose(model.merge_and_unload()(torch.ones(2)), right, atol=1e-5)


@pytest.mark.needs("merged-head-is-untied", "peft >=0.5.0,<0.19.0", "transformers >=4.31.0,<5.0.0")
def test_the_t5_inside_blip_2_keeps_its_scale():
    from transformers import Blip2Config, Blip2ForConditionalGeneration

    text = {"model_type": "t5", "vocab_size": 8, "d_model": 8, "d_ff": 8, "num_layers": 1}
    config = Blip2Config(vision_config=SIZES, qformer_config=SIZES, text_config=text)
    model = with_a_trained_head(Blip2ForConditionalGeneration(config), "q")
    right = model.language_model(input_ids=IDS, decoder_input_ids=IDS).logits
    merged = model.merge_and_unload().language_model
    assert torch.allclose(merged(input_ids=IDS, decoder_input_ids=IDS).logits, right, atol=1e-3)


@pytest.mark.needs("transformers >=5.0.0")
def test_load_adapter_loads_a_classifiers_head(tmp_path):
    from peft import LoraConfig, get_peft_model
    from transformers import BertConfig, BertForSequenceClassification

    config = BertConfig(vocab_size=8, hidden_size=8, intermediate_size=8, num_attention_heads=2, num_hidden_layers=1)
    BertForSequenceClassification(config).save_pretrained(tmp_path / "base")
    base, loaded = (BertForSequenceClassification.from_pretrained(tmp_path / "base") for _ in range(2))
    model = get_peft_model(base, LoraConfig(r=2, task_type="SEQ_CLS")).eval()
    for each in (each for each in model.parameters() if each.requires_grad):
        torch.nn.init.normal_(each)
    model.save_pretrained(tmp_path / "adapter")
    loaded.load_adapter(str(tmp_path / "adapter"), "mine")
    assert torch.allclose(loaded.eval()(input_ids=IDS).logits, model(input_ids=IDS).logits, atol=1e-5)


@pytest.mark.needs("wavlm-uses-its-adapter", "peft >=0.5.0")
def test_an_adapter_on_wavlms_attention_gets_the_gradient_of_its_merged_weight():
    from peft import LoraConfig, get_peft_model

    from hfpatch.bugs.peft.adapters.wavlm_uses_its_adapter.probe import tiny_wavlm

    config = LoraConfig(r=2, lora_alpha=2, target_modules=["v_proj"], init_lora_weights=False)
    model, audio = get_peft_model(tiny_wavlm(), config).eval(), torch.randn(1, 16)
    layer = model.encoder.layers[0].attention.v_proj
    down, up = layer.lora_A["default"].weight, layer.lora_B["default"].weight
    [found] = torch.autograd.grad(model(audio)[0][..., 0].sum(), up)
    merged = model.merge_and_unload()
    weight = merged.encoder.layers[0].attention.v_proj.weight.requires_grad_()
    [of_weight] = torch.autograd.grad(merged(audio)[0][..., 0].sum(), weight)
    assert torch.allclose(found, of_weight @ down.T, atol=1e-5)


@pytest.mark.needs("merged-head-is-untied", "peft >=0.19.0")
def test_a_model_that_scales_if_tied_still_does_after_merging_elsewhere():
    from peft import LoraConfig, get_peft_model
    from transformers import Pop2PianoConfig, Pop2PianoForConditionalGeneration

    base = Pop2PianoForConditionalGeneration(Pop2PianoConfig(vocab_size=8, d_model=8, d_ff=8, num_layers=1))
    base.lm_head.weight = torch.nn.Parameter(base.lm_head.weight.clone())
    model = get_peft_model(base, LoraConfig(r=2, target_modules=["q"], init_lora_weights=False)).eval()
    right = model(input_ids=IDS, decoder_input_ids=IDS).logits
    assert torch.allclose(model.merge_and_unload()(input_ids=IDS, decoder_input_ids=IDS).logits, right, atol=1e-4)


@pytest.mark.needs("wavlm-uses-its-adapter", "peft >=0.5.0")
def test_a_small_adapter_on_wavlm_is_not_rounded_away_beside_the_bias():
    from peft import LoraConfig, get_peft_model

    from hfpatch.bugs.peft.adapters.wavlm_uses_its_adapter.patch import _as_adapted
    from hfpatch.bugs.peft.adapters.wavlm_uses_its_adapter.probe import tiny_wavlm

    layer = get_peft_model(tiny_wavlm(), LoraConfig(r=1, lora_alpha=1, target_modules=["v_proj"]))
    layer = layer.encoder.layers[0].attention.v_proj
    values = {"weight": 0.0, "bias": 1.0, "lora_A.default.weight": 1.0, "lora_B.default.weight": 0.003}
    for name, each in layer.named_parameters():
        torch.nn.init.constant_(each, values[name.replace("base_layer.", "")])
    with torch.autocast("cpu", dtype=torch.bfloat16):
        assert torch.allclose(_as_adapted(layer).weight, torch.tensor(0.003), rtol=0.05)


@pytest.mark.needs("merged-head-is-untied", "peft >=0.19.0")
def test_a_merged_t5_still_has_its_trained_head_when_it_is_loaded(tmp_path):
    from peft import LoraConfig, get_peft_model
    from transformers import T5Config, T5ForConditionalGeneration

    base = T5ForConditionalGeneration(T5Config(vocab_size=8, d_model=8, d_ff=8, num_layers=1))
    model = get_peft_model(base, LoraConfig(r=2, target_modules=["q"], modules_to_save=["lm_head"]))
    head = torch.nn.init.normal_(base.lm_head.modules_to_save["default"].weight)
    model.merge_and_unload().save_pretrained(tmp_path)
    assert torch.equal(T5ForConditionalGeneration.from_pretrained(tmp_path).lm_head.weight, head)
