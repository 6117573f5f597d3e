"""Fine-tuning scripts in the styles of stanford_alpaca, alpaca-lora and FastChat."""

import dataclasses
import json
import pathlib
from typing import Optional

import torch
import transformers

TEXTS = ["the cat sat", "a dog barks", "birds go by", "fish do too"]
# Each step sees all the rows, which are equally long, so their order cannot matter.
FLAGS = """--output_dir out --num_train_epochs 4 --per_device_train_batch_size 2 --gradient_accumulation_steps 2
    --evaluation_strategy no --save_strategy steps --save_steps 2 --save_total_limit 1 --learning_rate 1e-2
    --weight_decay 0. --warmup_ratio 0.3 --lr_scheduler_type cosine --logging_steps 1 --no_cuda True --report_to none"""


@dataclasses.dataclass
class ModelArguments:
    model_name_or_path: Optional[str] = None


@dataclasses.dataclass
class AlpacaArguments(transformers.TrainingArguments):
    cache_dir: Optional[str] = None
    optim: str = "adamw_torch"
    model_max_length: int = 512


@dataclasses.dataclass
class ChatArguments(transformers.TrainingArguments):
    group_by_length: bool = True
    model_max_length: int = 512


def _rows(tokenizer):
    return [{**tokenizer(text), "labels": [-100, *tokenizer.encode(text)[1:]]} for text in TEXTS]


def _losses(trainer):
    return [each["loss"] for each in trainer.state.log_history if "loss" in each]


def _tokenizer(folder):
    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=True, use_fast=False)


def _parse(cls, start, more=""):
    words = ["--model_name_or_path", str(start / "llama"), *FLAGS.split(), *more.split()]
    return transformers.HfArgumentParser((ModelArguments, cls)).parse_args_into_dataclasses(words)


def alpaca(start):
    names, arguments = _parse(AlpacaArguments, start)
    model = transformers.AutoModelForCausalLM.from_pretrained(names.model_name_or_path, cache_dir=arguments.cache_dir)
    tokenizer = _tokenizer(names.model_name_or_path)
    added = tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    model.resize_token_embeddings(len(tokenizer))
    for table in (model.get_input_embeddings().weight.data, model.get_output_embeddings().weight.data):
        table[-added:] = table[:-added].mean(dim=0)
    data = {
        "train_dataset": _rows(tokenizer),
        "eval_dataset": None,
        "data_collator": transformers.default_data_collator,
    }
    trainer = transformers.Trainer(model=model, tokenizer=tokenizer, args=arguments, **data)
    trainer.train()
    trainer.save_state()
    trainer.save_model(output_dir=arguments.output_dir)
    again = transformers.AutoModelForCausalLM.from_pretrained("out", torch_dtype=torch.float32)
    text = again.generate(**tokenizer("the", return_tensors="pt"), max_new_tokens=5, use_cache=True)
    return {"losses": _losses(trainer), "weights": dict(again.named_parameters()), "text": text}


def fastchat(start):
    from transformers import deepspeed
    from transformers.trainer_pt_utils import LabelSmoother

    class KeepTokenizer(transformers.TrainerCallback):
        def on_save(self, args, state, control, tokenizer, **kwargs):
            seen.append(len(tokenizer))

    def run():
        names, arguments = _parse(ChatArguments, start, "--optim adamw_hf --gradient_checkpointing True")
        model = transformers.AutoModelForCausalLM.from_pretrained(names.model_name_or_path, use_auth_token=None)
        model.config.use_cache = False
        tokenizer = _tokenizer(names.model_name_or_path)
        data = {"train_dataset": _rows(tokenizer), "data_collator": transformers.default_data_collator}
        trainer = transformers.Trainer(model, arguments, tokenizer=tokenizer, callbacks=[KeepTokenizer], **data)
        earlier = sorted(pathlib.Path(arguments.output_dir).glob("checkpoint-*"))
        if not earlier:
            trainer.add_callback(StopAtTwo)
        trainer.train(resume_from_checkpoint=bool(earlier) or None)
        return trainer

    class StopAtTwo(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, **kwargs):
            control.should_training_stop = state.global_step == 2

    seen = []
    run()
    trainer = run()
    trainer._save("final", state_dict={name: each.cpu() for name, each in trainer.model.state_dict().items()})
    return {
        "losses": _losses(trainer),
        "weights": dict(transformers.AutoModelForCausalLM.from_pretrained("final").named_parameters()),
        "seen": [*seen, len(trainer.tokenizer), LabelSmoother.ignore_index, deepspeed.is_deepspeed_zero3_enabled()],
        "sampler": type(trainer._get_train_sampler()).__name__,
        "overwrites": trainer.args.overwrite_output_dir,
    }


def alpaca_lora(start):
    import peft

    def base():
        return transformers.LlamaForCausalLM.from_pretrained(start / "llama", load_in_8bit=False)

    tokenizer = _tokenizer(start / "llama")
    config = peft.LoraConfig(
        r=2, lora_alpha=16, target_modules=["q_proj", "v_proj"], bias="none", task_type="CAUSAL_LM"
    )
    model = peft.get_peft_model(peft.prepare_model_for_int8_training(base()), config)
    for name, weight in model.named_parameters():
        if "lora_A" in name:  # each release draws other numbers
            weight.data = torch.arange(float(weight.numel())).sin().view_as(weight) / 4
    arguments = transformers.TrainingArguments(
        output_dir="out",
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        warmup_steps=1,
        num_train_epochs=4,
        learning_rate=1e-2,
        logging_steps=1,
        optim="adamw_torch",
        evaluation_strategy="steps",
        eval_steps=2,
        save_steps=2,
        group_by_length=True,
        report_to=None,
        no_cuda=True,
    )
    rows, collator = _rows(tokenizer), transformers.DataCollatorForSeq2Seq(tokenizer, return_tensors="pt", padding=True)
    trainer = transformers.Trainer(model, arguments, collator, train_dataset=rows, eval_dataset=rows)
    model.config.use_cache = False
    whole = model.state_dict
    # On peft 0.4 itself this line of the project saves an empty adapter, so the expected values come without it.
    if peft.__version__ != "0.4.0":
        model.state_dict = (lambda self, *_, **__: peft.get_peft_model_state_dict(self, whole())).__get__(model)
    trainer.train()
    model.save_pretrained("adapter")
    trainer.train("out/checkpoint-2")  # to the same weights
    resumed = [each for name, each in model.named_parameters() if "lora_" in name]
    again = peft.PeftModel.from_pretrained(base(), "adapter")
    settings = transformers.GenerationConfig(temperature=0.1, top_p=0.75, top_k=40, num_beams=4, length_penalty=0.0)
    prompt = tokenizer("the", return_tensors="pt")["input_ids"]
    output = again.generate(
        input_ids=prompt, generation_config=settings, return_dict_in_generate=True, max_new_tokens=5
    )
    return {
        "losses": _losses(trainer),
        "adapter": {name: each for name, each in again.named_parameters() if "lora_" in name},
        "text": output.sequences,
        "resumed": resumed,
        "file": sorted(torch.load("adapter/adapter_model.bin")),
    }


def distilgpt2(start):
    """It says which data order and which optimizer it wants, since the defaults of both have changed."""

    class InOrder(transformers.Trainer):
        def _get_train_sampler(self):
            return torch.utils.data.SequentialSampler(self.train_dataset)

        def compute_loss(self, model, inputs, return_outputs=False):
            return super().compute_loss(model, inputs, return_outputs)

    folder = json.loads((start / "public.json").read_text())["distilgpt2"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, use_auth_token=None)
    tokenizer.pad_token = tokenizer.eos_token
    no_dropout = dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), 0.0)
    model = transformers.AutoModelWithLMHead.from_pretrained(folder, load_in_8bit=False, **no_dropout)
    pathlib.Path("train.txt").write_text(
        "\n".join(f"{text.capitalize()}, {n} times." for n in (2, 30) for text in TEXTS)
    )
    data = transformers.LineByLineTextDataset(tokenizer, "train.txt", block_size=32)
    arguments = transformers.TrainingArguments(
        "out",
        overwrite_output_dir=True,
        num_train_epochs=3,
        per_gpu_train_batch_size=2,
        gradient_accumulation_steps=2,
        warmup_ratio=0.2,
        weight_decay=0.01,
        optim="adamw_hf",
        evaluation_strategy="epoch",
        logging_dir="logs",
        logging_steps=1,
        save_strategy="no",
        no_cuda=True,
        report_to=[],
    )
    collator = transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False)
    trainer = InOrder(model, arguments, collator, data, data, tokenizer=tokenizer)
    trainer.train()
    prompt = tokenizer.encode_plus("The cat", return_tensors="pt")
    return {"losses": _losses(trainer), "text": model.eval().generate(**prompt, max_new_tokens=8, use_cache=True)}
