"""What comes back, when, and that the library itself is none the wiser."""

import importlib.util
import os
import pickle
import subprocess
import sys

import pytest
import torch
import transformers

import hfpatch
from tests.idioms import toys
from tests.stack.forks import in_fork

pytestmark = pytest.mark.needs("transformers >=5.20.0")


def present():
    return {
        "AdamW": hasattr(transformers, "AdamW"),
        "deepspeed": importlib.util.find_spec("transformers.deepspeed") is not None,
        "encode_plus": hasattr(transformers.PreTrainedTokenizerBase, "encode_plus"),
    }


def test_only_what_went_after_the_named_release_comes_back_and_goes_again():
    seen = [present()]
    for release in ("4.45", "4.49", "4.57", "5.1"):
        hfpatch.activate(written_for=f"transformers=={release}", strict=True)
        seen.append(present())
    hfpatch.activate(written_for="2023-01-01")
    importlib.import_module("transformers.deepspeed")
    hfpatch.deactivate()
    assert [[name for name in each if each[name]] for each in (*seen, present())] == [
        [],
        ["AdamW", "deepspeed", "encode_plus"],
        ["AdamW", "encode_plus"],
        ["encode_plus"],
        [],
        [],
    ]


def test_a_name_is_one_object_and_is_loaded_when_it_is_asked_for():
    hfpatch.activate(written_for="2023-01-01", strict=True)
    assert not [name for name in sys.modules if name.endswith(("._adamw", ".beams", "old_names.modeling"))]
    assert transformers.AdamW is transformers.optimization.AdamW is pickle.loads(pickle.dumps(transformers.AdamW))
    assert transformers.modeling_utils.Conv1D is transformers.pytorch_utils.Conv1D
    with pytest.raises(AttributeError, match=r"module 'transformers\.optimization' has no attribute 'Never'"):
        transformers.optimization.Never  # noqa: B018
    with pytest.raises(RuntimeError, match="only so that an import succeeds"):
        transformers.HybridCache()


@pytest.mark.unpatched
def test_a_job_that_dies_of_a_removed_name_is_told_what_to_run(tmp_path):
    (tmp_path / "requirements.txt").write_text("transformers>=4.28")
    (tmp_path / "train.py").write_text("import hfpatch; from transformers import AdamW")
    done = subprocess.run([sys.executable, "train.py"], cwd=tmp_path, capture_output=True)
    last = done.stderr.decode().splitlines()[-1]
    assert "4.50.0 has removed transformers.AdamW. To fix it, run: hfpatch run --use . -- COMMAND" in last
    assert "HFPATCH_WRITTEN_FOR" in last and "4.49" not in last


@pytest.mark.unpatched
def test_what_is_not_imitated_stops_with_the_way_to_the_real_release():
    code = "import hfpatch; import transformers; transformers.utils.logging.get_logger(1, 2)"
    variables = {**os.environ, "HFPATCH_WRITTEN_FOR": "transformers==4.31"}
    done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True)
    assert done.stderr.endswith("If that is the cause, run: hfpatch run --use transformers==4.31 -- COMMAND\n")


def _todays_programs(folder, written_for):
    hfpatch.activate(written_for=written_for, strict=True)
    torch.manual_seed(0)
    sizes = {"vocab_size": 32, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    configs = (
        transformers.LlamaConfig(**sizes, num_attention_heads=2),
        transformers.T5Config(vocab_size=32, d_model=8, d_kv=4, d_ff=8, num_layers=1, decoder_start_token_id=0),
    )
    found = []
    for config, auto in zip(configs, (transformers.AutoModelForCausalLM, transformers.AutoModelForSeq2SeqLM)):
        steps = 1 if config.is_encoder_decoder else 2  # T5's losses are added up, and for old code averaged
        arguments = toys.arguments(str(folder), gradient_accumulation_steps=steps, warmup_steps=0.5)
        trainer = transformers.Trainer(auto.from_config(config), arguments, train_dataset=toys.tokens(6))
        trainer.train()
        trainer.save_model()
        model = auto.from_pretrained(folder)
        for options in (
            {},
            {"num_beams": 2},
            {"do_sample": True},
            {"use_cache": True, "cache_implementation": "static"},
        ):
            found.append(model.generate(torch.tensor([[3, 4], [0, 5]]), max_new_tokens=4, **options).tolist())
        found += [(folder / name).read_bytes() for name in ("model.safetensors", "config.json")]
        found.append([each.get("loss") for each in trainer.state.log_history] + [trainer.state.total_flos])
    return found


def test_todays_programs_give_identical_results(tmp_path):
    without, dated = (in_fork(lambda text=text: _todays_programs(tmp_path, text)) for text in ("", "2022-01-01"))
    assert dated == without


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Llama", "<s>[INST] <<SYS>>\nBe brief.\n<</SYS>>\n\nHi [/INST] Hello </s>"),
        ("GPT2", "Be brief.</s>Hi </s>Hello</s>"),
        ("Bert", "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHi <|im_end|>\n"),
    ],
)
def test_default_chat_templates(name, text):
    hfpatch.activate(written_for="transformers==4.43", strict=True)
    tokenizer = getattr(transformers, f"{name}Tokenizer")(bos_token="<s>", eos_token="</s>")
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi "}]
    shown = tokenizer.apply_chat_template([*turns, {"role": "assistant", "content": "Hello"}], tokenize=False)
    assert shown.startswith(text) and tokenizer.chat_template is None


def test_the_mask_of_4_44_hides_padding_and_the_future():
    hfpatch.activate(written_for="transformers==4.44", strict=True)
    from transformers.models.llama.modeling_llama import _prepare_4d_causal_attention_mask_with_cache_position as make

    mask = make(torch.tensor([[0, 1, 1]]), 2, 4, torch.float32, "cpu", -9.0, torch.tensor([1, 2]), 1)
    assert mask.tolist() == [[[[-9, 0, -9, -9], [-9, 0, 0, -9]]]]
