"""What is written and read. An item's `read` returns what it computes, and a function that saves it again."""

import tempfile
from typing import Callable, NamedTuple

import torch
import transformers

from tests.later_files import models, tokenizers_


class Item(NamedTuple):
    write: Callable
    read: Callable


def _model(name):
    def read(folder):
        model = models.load(name, folder)
        return models.results(model), model.save_pretrained

    return Item(lambda folder: models.build(name).save_pretrained(folder), read)


def _tokenizer(make, **options):
    def read(folder):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
        return tokenizers_.results(tokenizer), None if options else tokenizer.save_pretrained

    return Item(lambda folder: make().save_pretrained(folder), read)


def _dtype():
    def write(folder):
        model = models.build("llama").bfloat16()
        model.lm_head.float()  # the first tensor in the file
        model.save_pretrained(folder)

    def read(folder):
        model = models.load("llama", folder, torch_dtype="auto")
        return {"dtype": str(model.dtype)}, model.save_pretrained

    return Item(write, read)


def _generation(**settings):
    def write(folder):
        model = models.build("gpt2")
        model.generation_config.update(**settings, max_new_tokens=6)
        model.save_pretrained(folder)

    def read(folder):
        model = models.load("gpt2", folder)
        return {"tokens": model.generate(models.IDS[:1, :4]).tolist()}, model.save_pretrained

    return Item(write, read)


def _adapter(**settings):
    def write(folder):
        import peft

        base = models.build("llama")
        base.save_pretrained(f"{folder}/base")
        config = peft.LoraConfig(r=4, lora_alpha=6, target_modules=["q_proj", "up_proj"], **settings)
        model = peft.get_peft_model(base, config)
        for name, each in model.named_parameters():
            if "lora_B" in name:
                torch.nn.init.normal_(each, std=0.25)
        model.save_pretrained(folder)

    def read(folder):
        import peft

        model = peft.PeftModel.from_pretrained(models.load("llama", f"{folder}/base"), folder).eval()

        def save(target):
            model.save_pretrained(target)
            models.load("llama", f"{folder}/base").save_pretrained(f"{target}/base")

        return {"numbers": model(input_ids=models.IDS).logits}, save

    return Item(write, read)


def _checkpoint(name, **settings):
    """All rows are the same, since versions shuffle differently."""

    def trainer(model, folder, **more):
        steps = {"max_steps": 4, "per_device_train_batch_size": 2, "learning_rate": 0.02, "disable_tqdm": True}
        args = transformers.TrainingArguments(folder, **steps, report_to=[], **settings, **more)
        rows = [{"input_ids": models.IDS[0, :8], "labels": models.IDS[0, :8]}] * 8
        return transformers.Trainer(model, args, train_dataset=rows)

    def read(folder):
        with tempfile.TemporaryDirectory() as scratch:
            run = trainer(models.load(name, f"{folder}/checkpoint-2"), scratch, optim="adamw_torch")
            run.train(f"{folder}/checkpoint-2")
        return {"numbers": run.model.eval()(models.IDS).logits, "step": run.state.global_step}, None

    return Item(lambda folder: trainer(models.build(name), folder, save_steps=2).train(), read)


ITEMS = {
    **{name: _model(name) for name in models.MODELS},
    "dtype": _dtype(),
    "generate-penalty": _generation(repetition_penalty=3.0, eos_token_id=[2, 5]),
    "generate-min-p": _generation(do_sample=True, min_p=1.0),
    "generate-bias": _generation(sequence_bias=[[[7], 50.0]]),
    **{f"tokenizer-{name}": _tokenizer(make) for name, make in tokenizers_.TOKENIZERS.items()},
    "tokenizer-slow": _tokenizer(tokenizers_.TOKENIZERS["bert-words"], use_fast=False),
    "lora": _adapter(init_lora_weights="gaussian"),
    "lora-rs": _adapter(use_rslora=True, alpha_pattern={"up_proj": 6}),
    "lora-ranks": _adapter(rank_pattern={"up_proj": 2}),
    "lora-dora": _adapter(use_dora=True),
    "resume": _checkpoint("llama"),
    "resume-decay": _checkpoint("llama-theta", weight_decay=0.5),
}
