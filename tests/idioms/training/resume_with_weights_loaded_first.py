"""A script loads the checkpoint with from_pretrained() before it resumes, and its model needs no other names."""

from transformers import GPT2LMHeadModel, Trainer

from tests.idioms import toys

REACHES = ["resume-takes-converted-names"]
NEEDS = ["resume-takes-converted-names"]


def run():
    Trainer(toys.gpt2(), toys.arguments(save_steps=2), train_dataset=toys.tokens(4)).train()
    model, arguments = GPT2LMHeadModel.from_pretrained("out/checkpoint-2"), toys.arguments(num_train_epochs=2)
    return toys.trained(Trainer(model, arguments, train_dataset=toys.tokens(4)), "out/checkpoint-2")
