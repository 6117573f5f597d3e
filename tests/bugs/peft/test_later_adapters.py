import pytest

import hfpatch

pytestmark = pytest.mark.needs("lossy-adapter-is-refused", "peft >=0.5.0,<0.8.0")


def loaded(**entries):
    from hfpatch.bugs.peft.later_files import _probing

    return _probing.loaded(**entries)


def test_keys_that_are_off_or_change_nothing_are_no_reason_to_refuse():
    off = {"use_dora": False, "exclude_modules": None, "qalora_group_size": 16, "eva_config": {"rho": 2}}
    assert loaded(**off, peft_version="0.99.0", of_the_future=None, init_lora_weights="eva").init_lora_weights is True


@pytest.mark.parametrize(
    "entries,first",
    [
        ({"use_dora": True}, "0.9.0"),
        ({"init_lora_weights": "pissa_niter_4"}, "0.11.0"),
        ({"use_rslora": True, "rank_pattern": {"q_proj": 2}}, "0.8.0"),
        ({"of_the_future": 1, "peft_version": "0.99.0"}, "0.99.0"),
    ],
)
def test_a_refusal_names_the_key_and_the_version_and_can_be_turned_off(entries, first):
    with pytest.raises(ValueError, match=f"adapter_config.json has {next(iter(entries))}=.*needs peft {first}"):
        loaded(**entries)
    hfpatch.activate(disable="lossy-adapter-is-refused")
    assert loaded(**entries).r == 4
