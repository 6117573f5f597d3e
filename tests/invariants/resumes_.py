"""A run that is stopped and resumed, twice, ends with the weights of one that is not."""

import functools
import tempfile

import accelerate
import torch
import transformers
from packaging.version import Version

from tests.invariants.verdicts import DoesNotApply, same
from tests.stack.forks import in_fork

STOPS, STEPS = (3, 8), 13
ROWS = [
    {"input_ids": ids, "labels": ids} for ids in torch.randint(32, (20, 6), generator=torch.Generator().manual_seed(0))
]


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(ROWS * 4)


class StopAt(transformers.TrainerCallback):
    def __init__(self, step):
        self.step = step

    def on_step_end(self, args, state, control, **unused):
        if state.global_step == self.step:
            control.should_save = control.should_training_stop = True


def model(with_adapter=False, kind="GPT2"):
    """It has dropout, so the random state counts."""
    transformers.set_seed(0)
    if kind != "GPT2":
        if not hasattr(transformers, f"{kind}Config"):
            raise DoesNotApply
        sizes = {"vocab_size": 32, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
        config = getattr(transformers, f"{kind}Config")(**sizes, num_attention_heads=2, num_key_value_heads=2)
        return transformers.AutoModelForCausalLM.from_config(config)
    made = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(vocab_size=32, n_positions=8, n_embd=8, n_layer=1, n_head=2)
    )
    if not with_adapter:
        return made
    import peft

    if Version(transformers.__version__) < Version("4.30"):  # until then Trainer knows no adapters
        raise DoesNotApply
    return peft.get_peft_model(made, peft.LoraConfig(task_type="CAUSAL_LM", lora_dropout=0.1, fan_in_fan_out=True))


def weights(of):
    return torch.cat([each.detach().flatten() for each in of.parameters() if each.requires_grad])


def with_trainer(data, with_adapter=False, accumulation=1, kind="GPT2"):
    def part(folder, stop, resumes):
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=4 // accumulation,
            gradient_accumulation_steps=accumulation,
            max_steps=STEPS,
            learning_rate=0.02,
            optim="adamw_torch",
            report_to=[],
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(
            model(with_adapter, kind), arguments, train_dataset=data(), callbacks=[StopAt(stop)]
        )
        trainer.train(resume_from_checkpoint=resumes or None)
        return weights(trainer.model)

    compare(part)


def with_accelerator(accumulation):
    if not hasattr(accelerate.data_loader, "skip_first_batches"):
        raise DoesNotApply

    def part(folder, stop, resumes):
        accelerator, net = accelerate.Accelerator(gradient_accumulation_steps=accumulation), model()
        net.lm_head.weight = torch.nn.Parameter(net.lm_head.weight.detach().clone())
        optimizer = torch.optim.AdamW(net.parameters(), lr=0.02)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 / (1 + step))
        # A generator of its own, or each new pass would draw from the one that dropout uses.
        loader = torch.utils.data.DataLoader(ROWS, 2, generator=torch.Generator())
        net, optimizer, schedule, loader = accelerator.prepare(net, optimizer, schedule, loader)
        done = 0
        if resumes:
            accelerator.load_state(folder)
            done = max(each for each in STOPS if each < stop) * accumulation
        while True:
            skipped = done % len(loader)
            for batch in accelerate.data_loader.skip_first_batches(loader, skipped) if skipped else loader:
                with accelerator.accumulate(net):
                    accelerator.backward(net(**batch).loss)
                    for each in (optimizer.step, schedule.step, optimizer.zero_grad):
                        each()
                done += 1
                if done == stop * accumulation:
                    accelerator.save_state(folder)
                    return weights(net)

    compare(part)


def compare(part):
    """Each part is a process of its own."""
    expected, folder = _in_process(part, tempfile.mkdtemp(), STEPS, False), tempfile.mkdtemp()
    for stop in (*STOPS, STEPS):
        found = _in_process(part, folder, stop, stop != STOPS[0])
    same(found, expected, "weights", 1e-6)


def _in_process(part, *arguments):
    def caught():
        try:
            return part(*arguments)
        except Exception as error:
            return error if isinstance(error, DoesNotApply) else RuntimeError(f"{type(error).__name__}: {error}")

    found = in_fork(caught)
    if isinstance(found, Exception):
        raise found
    return found


def checks():
    return {
        "Trainer": functools.partial(with_trainer, lambda: ROWS),
        "Trainer, accumulating": functools.partial(with_trainer, lambda: ROWS, accumulation=2),
        "Trainer, adapter": functools.partial(with_trainer, lambda: ROWS, with_adapter=True),
        "Trainer, BERT": functools.partial(with_trainer, lambda: ROWS, kind="Bert"),
        "Trainer, experts": functools.partial(with_trainer, lambda: ROWS, kind="Mixtral"),
        "Trainer, stream": functools.partial(with_trainer, Stream),
        "Accelerator": functools.partial(with_accelerator, 1),
        "Accelerator, accumulating": functools.partial(with_accelerator, 2),
    }
