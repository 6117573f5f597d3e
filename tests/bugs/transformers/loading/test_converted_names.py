"""Weights that are saved under other names reach a model that the script has changed."""

import pytest
import torch
import transformers

SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}


def mixtral(experts=2):
    class WithHead(transformers.MixtralForCausalLM):
        def __init__(self, config, labels):
            super().__init__(config)
            self.head = torch.nn.Linear(8, labels)

    config = transformers.MixtralConfig(**SIZES, vocab_size=8, num_key_value_heads=2, num_local_experts=experts)
    model = WithHead(config, 3).bfloat16()
    torch.nn.init.normal_(model.model.layers[0].mlp.gate.float().weight)
    return model


def resume(model, folder):
    arguments = transformers.TrainingArguments(str(folder), use_cpu=True, report_to=[])
    transformers.Trainer(model, arguments)._load_from_checkpoint(str(folder))


@pytest.mark.needs("resume-takes-converted-names")
def test_subclass_with_arguments_and_two_dtypes_resumes(tmp_path):
    trained, fresh = mixtral(), mixtral()
    trained.save_pretrained(tmp_path, max_shard_size=1000)
    held = list(fresh.parameters())
    resume(fresh, tmp_path)
    assert all(torch.equal(*pair) for pair in zip(trained.parameters(), held))


@pytest.mark.needs("resume-takes-converted-names")
def test_weights_of_another_size_are_refused(tmp_path):
    mixtral().save_pretrained(tmp_path)
    with pytest.raises(RuntimeError, match="do not fit the model"):
        resume(mixtral(experts=4), tmp_path)


@pytest.mark.needs("vlm-subclass-gets-its-weights")
@pytest.mark.skipif(transformers.__version__.startswith("4."), reason="the library's own class refuses such a head")
def test_subclass_keeps_a_head_of_another_size(tmp_path):
    class Scorer(transformers.LlavaForConditionalGeneration):
        def __init__(self, config):
            super().__init__(config)
            self.lm_head = torch.nn.Linear(8, 3, bias=False)

    vision = transformers.CLIPVisionConfig(**SIZES, image_size=8, patch_size=4)
    config = transformers.LlavaConfig(vision_config=vision, text_config=transformers.LlamaConfig(**SIZES, vocab_size=8))
    saved = transformers.LlavaForConditionalGeneration(config)
    saved.save_pretrained(tmp_path)
    loaded = Scorer.from_pretrained(tmp_path)
    assert loaded.lm_head.weight.shape == (3, 8)
    assert all(torch.equal(*pair) for pair in zip(saved.model.parameters(), loaded.model.parameters()))
