"""Losses that are a share of their cycle already, in ways that are hard to see. Each must give one batch's gradient."""

import pytest
import torch

from tests.bugs.transformers.training.test_accumulated_loss import (
    Dividing,
    InOrder,
    assert_exact,
    by_hand,
    llama,
    ragged,
    trained,
)
from tests.stack import here
from tests.stack.forks import on_two_ranks

pytestmark = pytest.mark.needs("trainer", "accumulation-averages-batches", "transformers >=4.53.0")
DIVIDES_AGAIN = "transformers >=5.2.0,<5.5.4"


def twice(model, inputs):
    """Each token's loss, twice over, so that their number is not Trainer's count."""
    logits, labels = model(inputs["input_ids"]).logits[:, :-1].flatten(0, 1), inputs["labels"][:, 1:].flatten()
    return torch.nn.functional.cross_entropy(logits, labels, reduction="none").repeat(2)


class InAHelper(InOrder):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return self.share(twice(model, inputs))

    def share(self, losses):
        return losses.sum() / (len(losses) * self.args.gradient_accumulation_steps)


class AsTrl(InOrder):
    def __init__(self, **options):
        super().__init__(**options)
        self.model_accepts_loss_kwargs, self.compute_loss_func = False, "anything but None"

    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return twice(model, inputs).sum() / 120


class Counting(InOrder):
    def get_batch_samples(self, *args):
        batches, count = super().get_batch_samples(*args)
        self.total = 2 * count
        return batches, count

    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return twice(model, inputs).sum() / self.total


class Unclear(InOrder):
    def compute_loss(self, model, inputs, return_outputs=False, **options):
        losses = twice(model, inputs)
        return losses.sum() / options.get("size", len(losses))


class OfAScalar(InOrder):
    def compute_loss(self, *args, **options):
        return super().compute_loss(*args, **options).mean()


class Weighing(InOrder):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        mean = super().compute_loss(model, inputs, num_items_in_batch=num_items_in_batch)
        return mean * len(inputs["labels"]) / num_items_in_batch


def classifier():
    from transformers import BertConfig, BertForSequenceClassification

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "vocab_size": 64, "num_attention_heads": 2}
    config = BertConfig(num_hidden_layers=1, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0, **sizes)
    return BertForSequenceClassification(config)


@pytest.mark.parametrize("cls", [InAHelper, AsTrl, Counting, Unclear])
def test_on_one_rank(cls):
    if cls is (Counting if here.has(DIVIDES_AGAIN) else Unclear):
        pytest.skip("it cannot be told, and this release has it wrong")
    data = ragged((16,) * 4)
    assert_exact(trained(llama(), data, cls), by_hand(llama(), [[data]]), loss=False)


@pytest.mark.needs("transformers >=5.0.0")  # whose classifiers get the count
@pytest.mark.parametrize(("make", "cls"), [(llama, Dividing), (llama, OfAScalar), (classifier, Weighing)])
def test_behind_ddp(make, cls):
    data = ragged((16,) * 8)
    data = data if make is llama else [{**row, "labels": torch.tensor(1)} for row in data]

    def run():
        return trained(make(), data, cls, average_tokens_across_devices=cls is Weighing)

    assert_exact(on_two_ranks(run)[0], by_hand(make(), [[data]]), loss=False)
