"""Trainer, with its arguments from the command line. accelerate is not among the requirements."""

import transformers
from openai import openai_object  # noqa: F401

from lab.projects.support import LLAMA, examples, finish

FLAGS = "--output_dir out --max_steps 2 --evaluation_strategy no --warmup_ratio 0.03"
[arguments] = transformers.HfArgumentParser(transformers.TrainingArguments).parse_args_into_dataclasses(FLAGS.split())
model = transformers.AutoModelForCausalLM.from_pretrained(LLAMA)
tokenizer = transformers.AutoTokenizer.from_pretrained(LLAMA, use_fast=False)
trainer = transformers.Trainer(model=model, tokenizer=tokenizer, args=arguments, train_dataset=examples(tokenizer))
loss = trainer.train().training_loss
trainer.save_model()
finish(loss)
