"""A model's code runs if the caller trusts it, and only then."""

import builtins
import logging

import pytest
import transformers
from transformers import AutoConfig, GPT2LMHeadModel

from hfpatch.bugs.transformers.security._probing import GPT2, marking, model_folder, own_module_cache, saved_gpt2

needs = pytest.mark.needs
KERNEL = "no one/no kernel"  # not a valid name on the Hub


@needs("config-names-no-kernel")
def test_a_kernel_is_dropped_under_any_name_and_at_any_depth(caplog):
    def attention(**entries):
        folder = model_folder(config={"model_type": "llava", "text_config": {**GPT2, "model_type": "gpt2", **entries}})
        return AutoConfig.from_pretrained(str(folder)).text_config._attn_implementation

    with caplog.at_level(logging.WARNING, "hfpatch"):
        found = [attention(**{key: KERNEL}) for key in ("attn_implementation", "_attn_implementation_internal")]
        found.append(attention(attribute_map={"other": "_attn_implementation_internal"}, other=KERNEL))
    assert KERNEL not in found
    assert f"config.json has _attn_implementation_internal = {KERNEL!r}" in caplog.text


@needs("config-names-no-kernel")
def test_a_kernel_that_the_caller_names_or_trusts_stays():
    folder = model_folder(config={**GPT2, "model_type": "gpt2"})
    assert AutoConfig.from_pretrained(str(folder), attn_implementation=KERNEL)._attn_implementation == KERNEL
    folder = model_folder(config={**GPT2, "model_type": "gpt2", "_attn_implementation_internal": KERNEL})
    assert AutoConfig.from_pretrained(str(folder), trust_remote_code=True)._attn_implementation == KERNEL


@needs("config-grants-no-trust")
def test_lightglue_gets_its_own_detector_from_a_caller_who_trusts_it():
    detector = model_folder(config={"model_type": "own", "auto_map": {"AutoConfig": "detector.Config"}})
    (detector / "detector.py").write_text("import transformers\nclass Config(transformers.PretrainedConfig): pass\n")
    named = {"model_type": "own", "_name_or_path": str(detector)}
    entries = {"model_type": "lightglue", "trust_remote_code": True, "keypoint_detector_config": named}
    folder = str(model_folder(config=entries))
    with own_module_cache():
        config = AutoConfig.from_pretrained(folder, trust_remote_code=True)
        assert type(config.keypoint_detector_config).__name__ == "Config"
        with pytest.raises(OSError, match=r"model\.safetensors"):  # it has read the config
            transformers.LightGlueForKeypointMatching.from_pretrained(folder, trust_remote_code=True)
        with pytest.raises(ValueError, match="trust_remote_code=True"):
            transformers.LightGlueForKeypointMatching.from_pretrained(folder)


@needs("custom-generate-asks-first", "transformers <5.0.0")
def test_generation_code_waits_for_the_users_answer():
    folder, questions = saved_gpt2(), []
    (folder / "custom_generate").mkdir()
    (folder / "custom_generate" / "generate.py").write_text(marking(folder / "marker") + "generate = print\n")

    def load(answer):
        builtins.input = lambda question: questions.append(question) or answer
        with own_module_cache():
            return GPT2LMHeadModel.from_pretrained(str(folder))

    with pytest.raises(ValueError, match=r"custom_generate/generate\.py"):
        load("n")
    assert not (folder / "marker").exists()
    assert load("y").generate.func is print
    assert len(questions) == 2
