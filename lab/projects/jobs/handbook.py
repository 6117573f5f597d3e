"""Supervised fine-tuning with trl."""

from datasets import load_dataset
from huggingface_hub.utils._errors import RepositoryNotFoundError  # noqa: F401
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import SFTConfig, SFTTrainer, setup_chat_format

from lab.projects.support import BRIEFLY, DATA, LLAMA, finish

set_seed(0)  # trl draws new embeddings and shuffles before Trainer sets a seed
model, tokenizer = setup_chat_format(AutoModelForCausalLM.from_pretrained(LLAMA), AutoTokenizer.from_pretrained(LLAMA))
trainer = SFTTrainer(
    model=model,
    args=SFTConfig(**BRIEFLY),
    train_dataset=load_dataset("json", data_files=DATA, split="train"),
    dataset_text_field="text",
    max_seq_length=16,
    tokenizer=tokenizer,
    packing=True,
)
finish(trainer.train().training_loss)
