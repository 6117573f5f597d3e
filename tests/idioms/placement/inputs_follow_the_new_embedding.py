"""After adding tokens to a split model, a script takes the inputs' device from the new embedding."""

from tests.placement import scenarios

REACHES = ["resize-embeddings-keeps-hooks"]
NEEDS = ["transformers <4.32.0"]
GPUS = 2


def run():
    model, folder = scenarios.saved("GPT2LMHeadModel")
    placed = type(model).from_pretrained(folder, device_map=scenarios.spread(model, 0, 1))
    embedding = placed.resize_token_embeddings(40)
    embedding.weight.data[32:] = embedding.weight.data[:32].mean(0)
    return scenarios.output(placed, embedding.weight.device), embedding(scenarios.IDS.to(0))
