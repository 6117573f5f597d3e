"""from_pretrained() gives a tensor the value that a plain call of the constructor gives it."""

import numpy
import pytest
import torch
from safetensors.torch import save_file
from torch import nn
from transformers import PretrainedConfig, PreTrainedModel

pytestmark = [pytest.mark.needs("constructor-values-survive-loading"), pytest.mark.share("ends")]


def class_that_runs(build):
    class Own(PreTrainedModel):
        config_class = PretrainedConfig

        def __init__(self, config):
            super().__init__(config)
            self.known = nn.Parameter(torch.zeros(1))
            build(self)
            self.post_init()

        def _init_weights(self, module):
            """Nothing."""

    return Own


@pytest.fixture
def load(tmp_path):
    save_file({"known": torch.ones(1)}, tmp_path / "model.safetensors", {"format": "pt"})
    return lambda build: class_that_runs(build).from_pretrained(tmp_path, config=PretrainedConfig())


def operators():
    mask, shifted = torch.ones(4, dtype=torch.bool), torch.arange(4)
    mask &= shifted > 0
    mask ^= shifted > 2
    shifted <<= 1
    return shifted * mask + 1.0


def in_place_by_keyword():
    values = torch.arange(-2.0, 2)
    nn.functional.relu(values, inplace=True)
    return values


def scaled_after_init():
    values = torch.empty(4)
    nn.init.uniform_(values, 2.0, 2.0)
    return values.mul_(3)


def result_of_init():
    return nn.init.uniform_(torch.empty(4), 2.0, 2.0)


def reused_sources():
    array, tensor, rows = numpy.zeros(2, "f"), torch.zeros(2, device="cpu"), torch.zeros(2, 2)
    for row in rows:
        array += 1
        tensor += 10
        row.copy_(tensor).add_(torch.tensor(array))
    return rows


def seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(4321)
        torch.rand(5)
        return torch.randn(3)


def own_generator():
    generator = torch.Generator().manual_seed(3)
    torch.rand(1, generator=generator).item()
    return torch.randn(3, generator=generator)


@pytest.mark.parametrize(
    "compute",
    [operators, in_place_by_keyword, scaled_after_init, result_of_init, reused_sources, seeded, own_generator],
)
def test_the_value_is_the_constructors(load, compute):
    model = load(lambda self: self.register_parameter("new", nn.Parameter(compute())))
    assert model.new.tolist() == compute().tolist()


def test_random_numbers_that_are_read_differ_and_stay(load):
    def build(self):
        self.rates = [torch.rand(1).item() for _ in range(3)]
        self.register_buffer("order", torch.randperm(50), persistent=False)
        self.listed = self.order.tolist()

    model = load(build)
    assert len(set(model.rates)) == 3 and model.order.tolist() == model.listed


def test_two_parameters_from_one_tensor_stay_two(load):
    def build(self):
        self.student = nn.Parameter(torch.zeros(2))
        self.teacher = nn.Parameter(self.student.data, requires_grad=False)

    model = load(build)
    assert model.student.requires_grad and not model.teacher.requires_grad


def test_a_tensor_that_was_meant_to_have_no_memory_gets_none(load):
    assert load(lambda self: setattr(self, "shape", torch.empty(10**6, 10**6, device="meta"))).shape.is_meta


@pytest.mark.needs("transformers >=4.51.0")
@pytest.mark.parametrize("norm", [nn.utils.weight_norm, nn.utils.spectral_norm])
def test_a_layer_with_an_older_norm_gets_its_saved_weights(tmp_path, norm):
    cls = class_that_runs(lambda self: setattr(self, "layer", norm(nn.Linear(3, 3))))
    model = cls(PretrainedConfig())
    model.save_pretrained(tmp_path)
    found = cls.from_pretrained(tmp_path).state_dict()
    assert all(torch.equal(found[name], each) for name, each in model.state_dict().items())
