import pytest
import torch

pytestmark = pytest.mark.needs("adapter-takes-later-names", "peft >=0.4.0")


def with_lora(adapter_name="default", **settings):
    import peft

    from hfpatch.bugs.transformers.later_files._probing import clip_text

    return peft.get_peft_model(clip_text(), peft.LoraConfig(r=1, target_modules=["q_proj"], **settings), adapter_name)


def is_loaded(adapter_name, dropped, **settings):
    import peft

    state = peft.get_peft_model_state_dict(with_lora(**settings))
    saved = {name.replace(dropped, ""): torch.full_like(each, 7) for name, each in state.items()}
    model = with_lora(adapter_name, **settings)
    peft.set_peft_model_state_dict(model, saved, adapter_name)
    return sum(bool((each == 7).all()) for each in model.parameters()) >= len(state)


@pytest.mark.parametrize("dropped", ["", "text_model."])
@pytest.mark.parametrize("adapter_name", ["default", "text_model", "model", "encoder"])
def test_an_adapter_may_be_named_like_a_module(adapter_name, dropped):
    assert is_loaded(adapter_name, dropped)


@pytest.mark.parametrize("settings", [{"bias": "all"}, {"modules_to_save": ["fc1"]}], ids=str)
def test_what_was_trained_beside_the_adapter_is_loaded_too(settings):
    assert is_loaded("default", "text_model.", **settings)


@pytest.mark.needs("adapter-takes-later-names", "peft >=0.9.0")
def test_doras_magnitudes_are_loaded_too():
    assert is_loaded("default", "text_model.", use_dora=True)
