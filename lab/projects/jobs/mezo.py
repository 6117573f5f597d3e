"""Trainer, with the evaluation flag of its time, on a model that accelerate has loaded."""

from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

from lab.projects.support import BRIEFLY, GPT2, examples, finish

tokenizer = AutoTokenizer.from_pretrained(GPT2, use_fast=False)
model = AutoModelForCausalLM.from_pretrained(GPT2, low_cpu_mem_usage=True)
arguments = TrainingArguments(**BRIEFLY, evaluation_strategy="steps", eval_steps=2)
rows = examples(tokenizer)
finish(Trainer(model, arguments, train_dataset=rows, eval_dataset=rows).train().training_loss)
