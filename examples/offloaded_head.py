"""Train a head on a language model that is partly offloaded to disk: python offloaded_head.py [MODEL]"""

from __future__ import annotations

import sys
import tempfile

import torch
from accelerate import Accelerator, dispatch_model
from transformers import AutoModelForCausalLM, GPT2Config

import hfpatch  # noqa: F401


class WithHead(torch.nn.Module):
    def __init__(self, body: torch.nn.Module) -> None:
        super().__init__()
        self.body = body.requires_grad_(False)
        self.head = torch.nn.Linear(body.config.hidden_size, 1)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        hidden = self.body(ids, output_hidden_states=True).hidden_states[-1]
        return self.head(torch.nn.functional.normalize(hidden, dim=-1))


def last_block_on_disk(model: torch.nn.Module) -> dict[str, str]:
    blocks = next(name for name, each in model.named_modules() if isinstance(each, torch.nn.ModuleList))
    last = f"{blocks}.{len(model.get_submodule(blocks)) - 1}"
    above = [last.rsplit(".", depth)[0] for depth in range(1, last.count(".") + 1)]
    names = [name for name, _ in model.named_modules() if name and name.rpartition(".")[0] in ("", *above)]
    return {name: "disk" if name == last else "cpu" for name in names if name not in above}


with tempfile.TemporaryDirectory() as folder:
    torch.manual_seed(0)
    if sys.argv[1:]:
        body = AutoModelForCausalLM.from_pretrained(sys.argv[1])
    else:
        body = AutoModelForCausalLM.from_config(GPT2Config(vocab_size=64, n_embd=32, n_layer=2, n_head=2))
    body = dispatch_model(body.eval(), last_block_on_disk(body), main_device="cpu", offload_dir=folder)

    model = WithHead(body)
    accelerator = Accelerator()
    model, optimizer = accelerator.prepare(model, torch.optim.AdamW(model.head.parameters(), lr=0.05))
    losses = []
    for _ in range(3):
        loss = (model(torch.arange(16)[None]) - 1).pow(2).mean()
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(f"{loss.item():.6f}")
    print("losses", *losses)
