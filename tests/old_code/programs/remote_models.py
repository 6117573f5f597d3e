"""Models in the styles of 2023 load, generate, train, save and resume."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

TEXTS = ["the cat sat", "a dog barks", "birds go by", "fish do too"]


def _load(folder):
    return AutoModelForCausalLM.from_pretrained(folder, trust_remote_code=True, load_in_8bit=False)


def _generated(model, prompts):
    common = {**prompts, "max_new_tokens": 6}
    return {
        "greedy": model.generate(**common),
        "beams": model.generate(**common, num_beams=3, length_penalty=0.0, min_new_tokens=6),
        "no cache": model.generate(**common, use_cache=False),
        "one of one": model.generate(**common, do_sample=True, top_k=1),
    }


def _life(folder, pictures=False):
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
    picture = {"images": torch.arange(6.0).view(2, 3).sin()} if pictures else {}
    prompts = dict(tokenizer(["the cow", "the hen" if pictures else "a"], padding=True, return_tensors="pt"))
    prompts.update({name: each.expand(2, -1, -1) for name, each in picture.items()})
    rows = [{**tokenizer(text), "labels": tokenizer.encode(text), **picture} for text in TEXTS]

    def trainer(output):
        # Each step sees all the rows, which are equally long, so their order cannot matter.
        arguments = TrainingArguments(
            output,
            max_steps=4,
            per_device_train_batch_size=2,
            gradient_accumulation_steps=2,
            learning_rate=0.01,
            optim="adamw_hf",
            adam_epsilon=1e-3,  # or it would blow up the rounding errors of gradients that are zero
            warmup_ratio=0.25,
            evaluation_strategy="steps",
            logging_steps=1,
            save_steps=2,
            gradient_checkpointing=True,
            overwrite_output_dir=True,
            no_cuda=True,
            report_to=[],
        )
        collate = torch.utils.data.default_collate
        tensors = [{name: torch.as_tensor(value) for name, value in row.items()} for row in rows]
        return Trainer(_load(folder), arguments, collate, tensors, tensors, tokenizer=tokenizer)

    found = {"ids": tokenizer("a b </s> c")["input_ids"], "length": len(tokenizer), "prompts": prompts["input_ids"]}
    found["at first"] = _generated(_load(folder), prompts)
    whole, resumed = trainer("whole"), trainer("resumed")
    whole.train()
    whole.save_model("final")
    resumed.train("whole/checkpoint-2")
    again = _load("final")
    again.config.use_cache = True
    return {
        **found,
        "losses": [each[key] for each in whole.state.log_history for key in ("loss", "eval_loss") if key in each],
        "weights": dict(again.named_parameters()),
        "resumed weights": dict(resumed.model.named_parameters()),
        "at last": _generated(again, prompts),
        "ids at last": AutoTokenizer.from_pretrained("final", trust_remote_code=True)("a b </s> c")["input_ids"],
    }


def chatglm(start):
    folder = start / "glm"
    prompt = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)("the cow", return_tensors="pt")
    settings = {"max_length": 12, "do_sample": True, "temperature": 0.5, "top_p": 0.9, "repetition_penalty": 1.5}
    return {**_life(folder), "streamed": list(_load(folder).stream_generate(**prompt, **settings))}


def baichuan(start):
    return _life(start / "chuan")


def llava(start):
    from tests.old_code.programs import llava  # noqa: F401

    return _life(start / "llava", pictures=True)
