"""What is written and read. An item's `read` returns what it computes, and a function that saves it again."""

import copy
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


def _renamed(name, **options):
    """In a folder of its own, since the keys of these configs are not checked."""

    def write(folder):
        is_5 = transformers.__version__ >= "5"
        models.build_renamed(name).save_pretrained(f"{folder}/model", **(options if is_5 else {}))

    def read(folder):
        model = models.load_renamed(name, f"{folder}/model")
        return models.renamed_results(model), lambda target: model.save_pretrained(f"{target}/model")

    return Item(write, read)


def _renamed_adapter(name):
    def write(folder):
        base = models.build_renamed(name)
        base.save_pretrained(f"{folder}/base")
        _with_lora(base, target_modules=["q_proj"]).save_pretrained(folder)

    def read(folder):
        import peft

        base = models.load_renamed(name, f"{folder}/base")
        peft.PeftModel.from_pretrained(base, folder).eval()
        return models.renamed_results(base), None

    return Item(write, read)


def _with_lora(base, **settings):
    import peft

    model = peft.get_peft_model(base, peft.LoraConfig(r=4, lora_alpha=6, **settings))
    for name, each in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(each, std=0.25)
    return model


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
        given = copy.deepcopy(settings)
        if "watermarking_config" in given:
            given["watermarking_config"] = transformers.WatermarkingConfig(**given["watermarking_config"])
        vars(model.generation_config).update(given, max_new_tokens=6)
        model.save_pretrained(folder)

    def read(folder):
        model = models.load("gpt2", folder)
        return {"tokens": model.generate(models.IDS[:1, :4]).tolist()}, model.save_pretrained

    return Item(write, read)


def _first_scores(**settings):
    def read(folder):
        model = models.load("gpt2", folder)
        scores = model.generate(models.IDS[:, :4], output_scores=True, return_dict_in_generate=True).scores[0]
        return {"numbers": scores.softmax(-1)}, model.save_pretrained

    return Item(_generation(**settings).write, read)


def _stop_strings():
    """The rows stop at different lengths, at a string of two tokens and at one that ends inside a token."""

    def write(folder):
        model, tokenizer = models.build("gpt2"), tokenizers_.of_64_words()
        model.generation_config.update(max_new_tokens=12, repetition_penalty=3.0)
        first, second = model.generate(models.IDS[:, :4])
        model.generation_config.stop_strings = [tokenizer.decode(first[5:7]), tokenizer.decode(second[9:10])[:-1]]
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)

    def read(folder):
        model, tokenizer = models.load("gpt2", folder), transformers.AutoTokenizer.from_pretrained(folder)
        tokens = model.generate(models.IDS[:, :4], tokenizer=tokenizer)
        assert tokens.shape[1] < 16, "it did not stop"
        return {"tokens": tokens.tolist()}, lambda to: [each.save_pretrained(to) for each in (model, tokenizer)]

    return Item(write, read)


def _adapter(**settings):
    def write(folder):
        base = models.build("llama")
        base.save_pretrained(f"{folder}/base")
        _with_lora(base, target_modules=["q_proj", "up_proj"], **settings).save_pretrained(folder)

    def read(folder):
        import peft

        model = peft.PeftModel.from_pretrained(models.load("llama", f"{folder}/base"), folder).eval()

        def save(target):
            model.save_pretrained(target)
            models.load("llama", f"{folder}/base").save_pretrained(f"{target}/base")

        return {"numbers": model(input_ids=models.IDS).logits}, save

    return Item(write, read)


def _checkpoint(name, step=2, **settings):
    """It resumes inside an epoch, and goes on into the next."""

    def trainer(model, folder, **more):
        steps = {"max_steps": step + 4, "per_device_train_batch_size": 2, "learning_rate": 0.02, "disable_tqdm": True}
        args = transformers.TrainingArguments(folder, **steps, report_to=[], **settings, **more)
        rows = [{"input_ids": each, "labels": each} for each in models.IDS.view(8, -1)]
        return transformers.Trainer(model, args, train_dataset=rows)

    def read(folder):
        with tempfile.TemporaryDirectory() as scratch:
            run = trainer(models.load(name, f"{folder}/checkpoint-{step}"), scratch)
            run.train(f"{folder}/checkpoint-{step}")
        return {"numbers": run.model.eval()(models.IDS).logits, "step": run.state.global_step}, None

    return Item(lambda folder: trainer(models.build(name), folder, save_steps=step).train(), read)


# Their layers have been defined in another order, by which an optimizer's state is saved.
_REORDERED = {"roberta": "RobertaModel", "siglip": "SiglipVisionModel", "vit": "ViTModel"}


def _reordered_checkpoint(name):
    is_text = name == "roberta"
    inputs = {"input_ids": models.IDS} if is_text else {"pixel_values": torch.arange(384.0).sin().view(2, 3, 8, 8)}

    class Trainer(transformers.Trainer):
        def compute_loss(self, model, batch, *others, **options):
            return model(**inputs)[0][..., :3].sin().mean()

    def trained(model, folder, checkpoint=None):
        settings = {"max_steps": 4, "save_steps": 2, "learning_rate": 0.02, "disable_tqdm": True, "report_to": []}
        rows = [{key: each[0] for key, each in inputs.items()}]
        # Without hfpatch, the fused kernel would write beyond a state of the wrong shape, and end the process.
        args = transformers.TrainingArguments(folder, **settings, optim="adamw_torch")
        Trainer(model, args, train_dataset=rows).train(checkpoint)
        return model.eval()(**inputs)[0]

    def write(folder):
        cls = getattr(transformers, _REORDERED[name])
        sizes = models.MODELS["bert"][1] if is_text else models.RENAMED["vit"][1]
        torch.manual_seed(0)
        config = cls.config_class(**sizes, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
        trained(cls(config), f"{folder}/run")

    def read(folder):
        checkpoint = f"{folder}/run/checkpoint-2"
        with tempfile.TemporaryDirectory() as scratch:
            return {"numbers": trained(transformers.AutoModel.from_pretrained(checkpoint), scratch, checkpoint)}, None

    return Item(write, read)


ITEMS = {
    **{name: _model(name) for name in models.MODELS},
    **{name: _renamed(name) for name in models.RENAMED},
    "llava-as-in-memory": _renamed("llava", save_original_format=False),
    "vit-as-in-memory": _renamed("vit", save_original_format=False),
    "dtype": _dtype(),
    "generate-penalty": _generation(repetition_penalty=3.0, eos_token_id=[2, 5]),
    "generate-min-p": _generation(do_sample=True, min_p=1.0),
    "generate-bias": _generation(sequence_bias=[[[7], 50.0], [[7, 7, 9], 99.0]]),
    "generate-guidance": _generation(guidance_scale=3.0),
    "generate-stop-strings": _stop_strings(),
    "generate-top-h": _first_scores(do_sample=True, temperature=2.0, top_k=20, top_h=0.3),
    "generate-watermark": _first_scores(watermarking_config={"bias": 3.0}),
    "generate-selfhash": _first_scores(watermarking_config={"seeding_scheme": "selfhash", "context_width": 3}),
    **{f"tokenizer-{name}": _tokenizer(make) for name, make in tokenizers_.TOKENIZERS.items()},
    "tokenizer-slow": _tokenizer(tokenizers_.TOKENIZERS["bert-words"], use_fast=False),
    "lora": _adapter(init_lora_weights="gaussian"),
    "lora-rs": _adapter(use_rslora=True, alpha_pattern={"up_proj": 6}),
    "lora-ranks": _adapter(rank_pattern={"up_proj": 2}),
    "lora-dora": _adapter(use_dora=True),
    "lora-clip-text": _renamed_adapter("clip-text"),
    "lora-llava": _renamed_adapter("llava"),
    "resume-data-seed": _checkpoint("llama", step=5, data_seed=7),
    "resume": _checkpoint("llama"),
    **{f"resume-{name}": _reordered_checkpoint(name) for name in _REORDERED},
    "resume-decay": _checkpoint("llama-theta", weight_decay=0.5),
}
