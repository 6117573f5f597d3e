"""Trainer, which is given the tokenizer."""

import transformers
from transformers.trainer_pt_utils import LabelSmoother  # noqa: F401

from lab.projects.support import BRIEFLY, LLAMA, examples, finish

model = transformers.AutoModelForCausalLM.from_pretrained(LLAMA)
tokenizer = transformers.AutoTokenizer.from_pretrained(LLAMA, use_fast=False)
arguments = transformers.TrainingArguments(**BRIEFLY)
trainer = transformers.Trainer(model=model, tokenizer=tokenizer, args=arguments, train_dataset=examples(tokenizer))
finish(trainer.train().training_loss)
