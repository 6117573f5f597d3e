import io
import pickle

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, LogitsProcessorList

import hfpatch
from hfpatch.bugs.transformers.later_files._probing import LATER, NEOX, later_config, rewrite

IDS = torch.arange(24).view(2, 12) % 7 + 1
LLAMA = {**NEOX, "model_type": "llama", "num_key_value_heads": 1, "initializer_range": 0.5}


def generating(folder, **settings):
    AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(later_config(**NEOX))).save_pretrained(folder)
    rewrite(folder, "generation_config", **settings, max_new_tokens=1, pad_token_id=0, transformers_version=LATER)
    return AutoModelForCausalLM.from_pretrained(folder)


@pytest.mark.needs("sliding-window-keeps-its-size", "torch >=2.1.1", "transformers >=4.36.0")
@pytest.mark.share("named")
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("kind", ["mistral", "mixtral"])
def test_the_attentions_keep_to_the_window(kind, attention):
    config = AutoConfig.for_model(**{**LLAMA, "model_type": kind}, sliding_window=4)
    model = AutoModel.from_config(config, attn_implementation=attention).eval()
    output = model(IDS, attention_mask=torch.ones_like(IDS), output_attentions=True)
    assert (output.attentions[0][0, 0, -1] > 0).tolist() == [False] * 8 + [True] * 4
    assert torch.allclose(output[0], model(IDS)[0], atol=1e-4)


@pytest.mark.needs("sliding-window-keeps-its-size", "torch >=2.4.0", "transformers >=4.37.0,<4.42.0")
@pytest.mark.parametrize(
    "settings,length,fullgraph",
    [
        ({"model_type": "mistral", "sliding_window": 8}, 5, True),
        ({"model_type": "mistral", "sliding_window": 8}, 12, False),
        ({"model_type": "qwen2", "rope_parameters": {"rope_type": "dynamic", "factor": 2.0}}, 5, True),
    ],
    ids=["short", "long", "dynamic"],
)
def test_a_compiled_model_computes_the_same(settings, length, fullgraph):
    model = AutoModel.from_config(AutoConfig.from_pretrained(later_config(**{**LLAMA, **settings}))).eval()
    found = torch.compile(model, fullgraph=fullgraph, backend="eager")(IDS[:, :length], use_cache=False)
    assert torch.allclose(found[0], model(IDS[:, :length])[0], atol=1e-4)


@pytest.mark.needs("rope-follows-later-config", "transformers >=4.28.0")
@pytest.mark.parametrize("kind", ["yarn", "dynamic", "longrope"])
def test_a_pickled_model_needs_no_hfpatch(kind):
    class WithoutHfpatch(pickle.Unpickler):
        def find_class(self, module, name):
            assert not module.startswith("hfpatch")
            return super().find_class(module, name)

    factors = {"short_factor": [1.5] * 8, "long_factor": [3.0] * 8} if kind == "longrope" else {}
    rope = {"rope_type": kind, "factor": 2.0, "rope_theta": 50.0, **factors}
    folder = later_config(**{**LLAMA, "max_position_embeddings": 8}, rope_parameters=rope)
    model = AutoModel.from_config(AutoConfig.from_pretrained(folder)).eval()
    loaded = WithoutHfpatch(io.BytesIO(pickle.dumps(model))).load()
    for ids in (IDS[:, :5], IDS):
        assert torch.allclose(loaded(ids)[0], model(ids)[0], atol=1e-5)


@pytest.mark.needs("generate-reads-later-settings", "transformers <4.45.0")
def test_a_script_that_applies_a_setting_itself_gets_it_once(tmp_path):
    class SequenceBiasByHand:
        def __call__(self, input_ids, scores):
            return scores + 5 * (torch.arange(8) == 3)

    model = generating(tmp_path, sequence_bias=[[[3], 5.0]])
    asked = {"input_ids": IDS, "output_scores": True, "return_dict_in_generate": True}
    by_hand = model.generate(**asked, logits_processor=LogitsProcessorList([SequenceBiasByHand()]))
    expected = SequenceBiasByHand()(IDS, model(IDS).logits[:, -1])
    assert torch.allclose(by_hand.scores[0], expected, atol=1e-5)
    assert torch.allclose(model.generate(**asked).scores[0], expected, atol=1e-5)


@pytest.mark.needs("later-settings-are-refused", "transformers <4.42.0")
def test_a_generation_setting_stops_only_a_call_that_it_would_change(tmp_path):
    model = generating(tmp_path, token_healing=True)
    with pytest.raises(ValueError, match=r"generation_config\.json has token_healing"):
        model.generate(IDS)
    assert model.generate(IDS, token_healing=None).shape == (2, 13)


@pytest.mark.needs("generate-reads-later-settings", "transformers >=4.41.0")
@pytest.mark.unpatched
def test_generate_gets_no_wrapper_that_would_break_its_graph_until_a_file_needs_one(tmp_path):
    from transformers.generation.utils import GenerationMixin

    def functions():
        return [vars(GenerationMixin).get(name) for name in ("_get_logits_processor", "_get_logits_warper")]

    before = functions()
    hfpatch.activate(strict=True)
    generating(tmp_path / "plain", repetition_penalty=2.0).generate(IDS)
    assert functions() == before
    generating(tmp_path / "later", top_h=0.5)
    assert functions() != before
