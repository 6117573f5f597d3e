"""Where a model ignores num_items_in_batch, scripts say so, or divide in their own compute_loss()."""

from transformers import BertConfig, BertForSequenceClassification, Trainer

from tests.idioms import toys

REACHES = ["accumulation-averages-batches"]
NEEDS = ["trainer", "transformers >=4.53.0,<5.2.0 or transformers >=5.5.4"]


class Divides(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        loss = model(**inputs).loss
        return loss / self.args.gradient_accumulation_steps if self.model_accepts_loss_kwargs else loss


def run():
    config = BertConfig(vocab_size=32, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2)
    rows = [{**row, "labels": row["labels"][0] % 2} for row in toys.tokens(8)]
    told, divides = (
        cls(BertForSequenceClassification(config), toys.arguments(gradient_accumulation_steps=2), train_dataset=rows)
        for cls in (Trainer, Divides)
    )
    told.model_accepts_loss_kwargs = False
    return [toys.trained(told), toys.trained(divides)]
