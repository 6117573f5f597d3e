import pytest
from accelerate import Accelerator

from hfpatch.bugs.transformers._probe_trainer import arguments

pytestmark = pytest.mark.needs("trainer-survives-second-arguments")


def test_an_accelerator_keeps_its_settings_and_a_new_one_may_have_others():
    first = Accelerator(cpu=True, mixed_precision="bf16")
    for _ in range(2):
        arguments()
    assert (first.num_processes, first.mixed_precision) == (1, "bf16")
    assert Accelerator(cpu=True, mixed_precision="no").mixed_precision == "no"
