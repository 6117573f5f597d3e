"""With HFPATCH_WRITTEN_FOR a setting is honoured or refused, and a changed default is announced."""

import json
import pickle

import pytest
import torch
import transformers
from transformers.modeling_outputs import CausalLMOutputWithPast

import hfpatch
from tests.idioms import toys

pytestmark = pytest.mark.needs("transformers >=5.0.0")
SIZES = {"vocab_size": 32, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
IDS, PIN = torch.tensor([[3, 4, 5]]), "hfpatch run --use transformers==4.31.0 -- COMMAND"


@pytest.fixture
def old():
    return lambda release="4.31.0": hfpatch.activate(written_for=f"transformers=={release} peft==0.4.0", strict=True)


def llama(**settings):
    torch.manual_seed(0)
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES, initializer_range=0.5, **settings)).eval()


def bert(**settings):
    return transformers.BertModel(transformers.BertConfig(**SIZES, **settings)).eval()


def test_what_bert_would_ignore_is_refused(old):
    old()
    with pytest.raises(ValueError, match=f"position_embedding_type='relative_key'.*{PIN}"):
        bert(position_embedding_type="relative_key")
    with pytest.raises(ValueError, match="pruned_heads"):
        bert(pruned_heads={0: [1]})
    model = bert(position_embedding_type="absolute")
    with pytest.raises(ValueError, match=f"head_mask.*{PIN}"):
        model(IDS, head_mask=torch.tensor([1.0, 0.0]))
    for idle in (None, [None], torch.ones(2)):
        assert torch.equal(model(IDS, head_mask=idle)[0], model(IDS)[0])


@pytest.mark.parametrize("make", [bert, llama])
def test_attention_weights_are_returned(old, make):
    old()
    [weights] = make()(IDS, output_attentions=True).attentions
    assert torch.allclose(weights.sum(-1), torch.ones(1, 2, 3))


@pytest.mark.parametrize("as_tuples", [False, True])
def test_a_prefix_can_be_used_twice(old, as_tuples):
    old()
    model = llama()
    prefix = model(IDS[:, :2], use_cache=True).past_key_values
    prefix = tuple(prefix) if as_tuples else prefix
    for _ in range(2):
        step = model(IDS[:, 2:], past_key_values=prefix)
        assert torch.allclose(step.logits, model(IDS).logits[:, 2:], atol=1e-5)
        assert step.past_key_values[0][0].shape[2] == 3 and isinstance(step.past_key_values, tuple) == as_tuples
        continued = model.generate(IDS, attention_mask=torch.ones(1, 3), past_key_values=prefix, max_new_tokens=4)
        assert torch.equal(continued, model.generate(IDS, max_new_tokens=4))


def test_a_cache_that_the_script_made_grows_in_place_and_takes_new_tensors(old):
    old()
    llama()(IDS, past_key_values=(cache := transformers.DynamicCache()))
    assert cache.get_seq_length() == cache.get_usable_length(1) == 3
    cache.key_cache = [keys[:, :, :2] for keys in cache.key_cache]
    assert cache.get_seq_length() == 2


def test_the_flash_class_is_not_every_attention(old):
    old("4.37.2")
    from transformers.models.llama.modeling_llama import LlamaFlashAttention2, LlamaSdpaAttention

    eager, sdpa = (llama(attn_implementation=each) for each in ("eager", "sdpa"))
    layers = [each.model.layers[0].self_attn for each in (eager, sdpa)]
    kinds = [[isinstance(each, kind) for each in layers] for kind in (LlamaFlashAttention2, LlamaSdpaAttention)]
    assert kinds == [[False, False], [False, True]]
    LlamaFlashAttention2.forward = LlamaSdpaAttention.forward = lambda *args, **kwargs: pytest.fail("it is not eager")
    eager(IDS)
    with pytest.raises(RuntimeError, match=r"changes LlamaSdpaAttention.*transformers==4\.37\.2"):
        sdpa(IDS)


def test_a_config_keeps_the_settings_of_its_file(old, tmp_path):
    old()
    toys.gpt2().save_pretrained(tmp_path)
    (tmp_path / "generation_config.json").unlink()
    file = tmp_path / "config.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "max_length": 5, "min_length": 5, "num_beams": 2}))
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert (model.config.max_length, model.config.num_beams, model.generate(IDS).shape[1]) == (5, 2, 5)
    model.save_pretrained(tmp_path / "again")
    model.config.max_length = 6
    model.config.min_length = 6
    assert model.generate(IDS).shape[1] == 6
    model.generation_config.max_length = model.generation_config.min_length = 4
    assert model.generate(IDS).shape[1] == 4


def test_a_config_class_may_have_a_mutable_default(old):
    old()

    class Tower(transformers.PretrainedConfig):
        options: dict = {"depth": 1}

    assert (Tower.options, Tower().options, Tower(options={}).options) == ({"depth": 1}, {"depth": 1}, {})


class Counter(transformers.PreTrainedModel):
    def __init__(self):
        super().__init__(transformers.PretrainedConfig(num_hidden_layers=1))
        self.gain, self.fed = torch.nn.Parameter(torch.ones(())), []

    def forward(self, input_ids, past_key_values=None, attention_mask=None, **unused):
        self.fed.append(input_ids.shape[1])
        states = torch.zeros(1, 1, input_ids.shape[1], 2)
        if isinstance(past_key_values, transformers.Cache):
            past_key_values.update(states, states, 0)
        logits = torch.nn.functional.one_hot(input_ids + 1, 16) * self.gain
        return CausalLMOutputWithPast(logits=logits, past_key_values=past_key_values or ((states, states),))


class NamingPast(Counter):
    def prepare_inputs_for_generation(self, input_ids, past=None, **unused):
        return {"input_ids": input_ids[:, -1:] if past else input_ids, "past_key_values": past}


class NamingPositions(Counter):
    _supports_cache_class = True

    def prepare_inputs_for_generation(self, input_ids, past_key_values=None, cache_position=None, **unused):
        return {"input_ids": input_ids[:, cache_position], "past_key_values": past_key_values}


@pytest.mark.parametrize(
    ("cls", "release", "fed"),
    [(NamingPast, "4.25.1", [3, 1, 1]), (NamingPast, "4.31.0", [3, 4, 5]), (NamingPositions, "4.44.2", [3, 1, 1])],
)
def test_a_model_gets_its_cache_as_on_its_own_release(old, cls, release, fed):
    old(release)
    model = cls()
    assert (model.generate(IDS, max_new_tokens=3).tolist(), model.fed) == ([[3, 4, 5, 6, 7, 8]], fed)


def own_llama():
    class Mine(transformers.LlamaForCausalLM):
        pass

    return Mine(llama().config).eval()


@pytest.mark.parametrize(("release", "start"), [("4.37.2", [1]), ("4.38.0", [])])
def test_what_an_own_model_makes_of_embeddings_begins_as_on_its_release(old, release, start):
    old(release)
    model = own_llama()
    new = model.generate(IDS, max_new_tokens=4)[0, 3:].tolist()
    assert model.generate(inputs_embeds=model.model.embed_tokens(IDS), max_new_tokens=4).tolist() == [start + new]


def test_beams_that_would_be_scored_otherwise_are_refused_for_an_own_model(old):
    old()
    model = own_llama()
    with pytest.raises(ValueError, match=f"would give other tokens.*{PIN}"):
        model.generate(IDS, num_beams=2, max_new_tokens=2)
    assert model.generate(IDS, num_beams=2, max_new_tokens=2, min_new_tokens=2, length_penalty=0.0).shape == (1, 5)


OWN_TOKENIZERS = """
import tokenizers, transformers

class Slow(transformers.PreTrainedTokenizer):
    vocab_size = 0

    def get_vocab(self):
        return {}

class Fast(transformers.PreTrainedTokenizerFast):
    def __init__(self, **options):
        super().__init__(tokenizer_object=tokenizers.Tokenizer(tokenizers.models.BPE()))
"""


def test_a_models_own_slow_tokenizer_can_be_asked_for(old, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    (tmp_path / "own.py").write_text(OWN_TOKENIZERS)
    classes = {"auto_map": {"AutoTokenizer": ["own.Slow", "own.Fast"]}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(classes))
    old()
    for options, name in (({"use_fast": False}, "Slow"), ({}, "Fast")):
        loaded = transformers.AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=True, **options)
        assert type(loaded).__name__ == name


def test_a_pickle_names_the_old_home_of_a_class(old):
    old()
    assert b"hfpatch" not in pickle.dumps(transformers.InputFeatures([1]))


def tokenizer(**settings):
    import tokenizers

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({str(each): each for each in range(32)}, "0"))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, **settings)


def lora(**options):
    import peft

    peft.get_peft_model(llama().bfloat16(), peft.LoraConfig(r=1), **options)


def train(**settings):
    transformers.Trainer(llama(), toys.arguments(**settings), train_dataset=toys.tokens(6)).train()


def chat(**options):
    tokenizer(chat_template="1").apply_chat_template([{"role": "user", "content": ""}], **options)


def pipeline(**options):
    transformers.pipeline("text-generation", llama(), tokenizer=tokenizer(), **options)


def generate(**options):
    llama().generate(IDS, **options)


def from_embeddings(**options):
    llama().generate(inputs_embeds=torch.ones(1, 3, 8), max_new_tokens=1, **options)


# What is said, what meets the change, the options with which it does, and those with which it does not.
CHANGES = [
    ("max_length=20", generate, {}, {"max_length": 5}),
    ("leaves the prompt out", generate, {"num_beams": 2}, {"num_beams": 2, "length_penalty": 0.0}),
    ("begins with the start token", from_embeddings, {}, {"input_ids": IDS}),
    ("used to be float32", lambda dtype: llama().to(dtype)(IDS), {"dtype": torch.bfloat16}, {"dtype": torch.float32}),
    ("mean_resizing=False", lambda **it: llama().resize_token_embeddings(33, **it), {}, {"mean_resizing": False}),
    ("autocast_adapter_dtype=False", lora, {}, {"autocast_adapter_dtype": False}),
    ("return_dict=False", chat, {}, {"return_dict": False}),
    ("return_token_type_ids=True", tokenizer, {}, {"model_input_names": ["input_ids"]}),
    ("do_sample=False", pipeline, {}, {"do_sample": False}),
    ("one more step", train, {"gradient_accumulation_steps": 2}, {}),
    ("use_cache=True", train, {}, {"use_cache": True}),
]


@pytest.mark.parametrize(("text", "run", "meets", "avoids"), CHANGES, ids=[each[0] for each in CHANGES])
def test_a_changed_default_is_announced_once_with_the_way_back(
    old, caplog, tmp_path, monkeypatch, text, run, meets, avoids
):
    def said():
        return [each for each in caplog.messages if each.startswith("hfpatch: a default") and text in each]

    monkeypatch.chdir(tmp_path)
    old()
    run(**avoids)
    assert said() == []
    run(**meets)
    run(**meets)
    [message] = said()
    assert message.endswith("hfpatch run --use peft==0.4.0 -- COMMAND" if run is lora else PIN)


@pytest.mark.slow
def test_the_first_forward_pass_compiles_as_one_graph(old):
    old()
    model = llama()
    assert torch.equal(torch.compile(model, fullgraph=True, backend="eager")(IDS).logits, model(IDS).logits)
