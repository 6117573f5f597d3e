"""The two jobs that wrote checkpoints/, on accelerate 0.21.0, transformers 4.37.2 and torch 2.1.2."""

import torch
from accelerate import Accelerator, skip_first_batches
from transformers import Trainer, TrainingArguments

ROWS = [{"x": torch.tensor([number / 8, 1 - number / 4])} for number in range(16)]
SAVED_AFTER = 6  # batches, which is inside the second accumulation cycle


class Model(torch.nn.Linear):
    def __init__(self):
        torch.manual_seed(0)
        super().__init__(2, 1)

    def forward(self, x):
        return {"loss": (super().forward(x) - x[:, :1].sin()).pow(2).mean()}


def loop(save_to=None, resume_from=None):
    """The key `step` in random_states_0.pkl. A checkpoint has no gradients, so the job drops them as it saves."""
    accelerator, model = Accelerator(cpu=True, gradient_accumulation_steps=4), Model()
    optimizer, loader = torch.optim.SGD(model.parameters(), lr=0.1), torch.utils.data.DataLoader(ROWS)
    model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
    if resume_from:
        accelerator.load_state(resume_from)
        loader = skip_first_batches(loader, SAVED_AFTER)
    for done, batch in enumerate(loader, 1):
        with accelerator.accumulate(model):
            accelerator.backward(model(**batch)["loss"])
            optimizer.step()
            optimizer.zero_grad()
        if save_to and done == SAVED_AFTER:
            model.zero_grad()
            accelerator.save_state(save_to)
    return [*model.weight[0].tolist(), model.bias.item()]


class Dropping(Model):
    """Its draws keep Trainer from finding an epoch's order again."""

    def forward(self, x):
        return super().forward(torch.nn.functional.dropout(x, 0.1))


def trainer(output, resume_from=None):
    """The key `data_order` in rng_state.pth. The checkpoint is from the middle of the second epoch."""
    settings = {"num_train_epochs": 2, "per_device_train_batch_size": 2, "learning_rate": 0.1, "save_steps": 11}
    args = TrainingArguments(output, **settings, optim="sgd", use_cpu=True, report_to=[], disable_tqdm=True)
    model = Dropping()
    Trainer(model, args, train_dataset=ROWS).train(resume_from)
    return [*model.weight[0].tolist(), model.bias.item()]
