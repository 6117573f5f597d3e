"""Measure an empty model, as device_map="auto" does: python model_size.py [MODEL]"""

import sys

from accelerate import init_empty_weights
from accelerate.utils import compute_module_sizes
from transformers import AutoConfig, AutoModelForCausalLM, GPT2Config

import hfpatch  # noqa: F401

config = AutoConfig.from_pretrained(sys.argv[1]) if sys.argv[1:] else GPT2Config(n_embd=64, n_layer=2, n_head=2)
with init_empty_weights():
    empty = AutoModelForCausalLM.from_config(config)
real = AutoModelForCausalLM.from_config(config)
real_bytes = sum(each.numel() * each.element_size() for each in (*real.parameters(), *real.buffers()))
print(f"counts {compute_module_sizes(empty)['']:,.0f} bytes of {real_bytes:,}")
