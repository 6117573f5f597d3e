"""The known workaround for a validation inside an epoch: clear gradient_state.end_of_dataloader afterwards."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["accumulation-survives-evaluation"]
NEEDS = ["accelerate <0.20.0"]
ALSO_ON = ["first"]


def run():
    accelerator, net = Accelerator(gradient_accumulation_steps=3), Net()
    model, optimizer, train, test = accelerator.prepare(net, adamw(net), loader(20), loader(4))
    updates, scores = [], []
    for number, batch in enumerate(train, 1):
        updates.append(train_on(batch, accelerator, model, optimizer))
        if number == 4:
            scores += [model(**each)["loss"].item() for each in test]
            accelerator.gradient_state.end_of_dataloader = False
    return updates, scores, model
