"""Remote code was rewritten for 4.35: both of its methods for gradient checkpointing take the new arguments."""

from transformers import GPT2LMHeadModel, Trainer

from tests.idioms import toys

REACHES = ["old-checkpointing-hook-is-called", "trainer-calls-old-checkpointing"]
NEEDS = ["trainer", "transformers >=4.35.0,<5.0.0"]


class Rewritten(GPT2LMHeadModel):
    def gradient_checkpointing_enable(self, gradient_checkpointing_kwargs=None):
        self.heard = [gradient_checkpointing_kwargs]
        super().gradient_checkpointing_enable(gradient_checkpointing_kwargs)

    def _set_gradient_checkpointing(self, enable=True, gradient_checkpointing_func=None):
        self.heard.append(enable)


def run():
    model = Rewritten(toys.gpt2().config)
    arguments = toys.arguments(gradient_checkpointing=True, gradient_checkpointing_kwargs={"use_reentrant": False})
    return toys.trained(Trainer(model, arguments, train_dataset=toys.tokens(2))), model.heard
