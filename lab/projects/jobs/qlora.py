"""LoRA through Seq2SeqTrainer, on a data file. With no GPU, the model is not quantized."""

import bitsandbytes  # noqa: F401
import evaluate  # noqa: F401
import pandas  # noqa: F401
from datasets import load_dataset
from peft import LoraConfig, get_peft_model, prepare_model_for_kbit_training
from transformers import AutoModelForCausalLM, AutoTokenizer, Seq2SeqTrainer, Seq2SeqTrainingArguments

from lab.projects.support import BRIEFLY, DATA, LLAMA, encode, finish

tokenizer = AutoTokenizer.from_pretrained(LLAMA, use_fast=False)
model = prepare_model_for_kbit_training(AutoModelForCausalLM.from_pretrained(LLAMA))
model = get_peft_model(model, LoraConfig(r=2, task_type="CAUSAL_LM"))
rows = load_dataset("json", data_files=DATA)["train"].map(lambda row: encode(tokenizer, row["text"]))
arguments = Seq2SeqTrainingArguments(**BRIEFLY, report_to="none")
finish(Seq2SeqTrainer(model, arguments, train_dataset=rows, tokenizer=tokenizer).train().training_loss)
