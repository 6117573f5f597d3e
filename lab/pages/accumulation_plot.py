"""Trains distilgpt2 with a large batch, with accumulation, and with accumulation and hfpatch. Draws the losses.

    python -m lab.pages.accumulation_plot

Run it from the checkout, in an environment with torch and an affected release of transformers.
"""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

import hfpatch

CHECKOUT = Path(__file__).resolve().parents[2]
MODEL, STEPS, WINDOW, LONGEST = "distilbert/distilgpt2", 20, 4, 64
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 400, 55, 700, 75, 355


class Run(NamedTuple):
    losses: list[float]
    first_gradient: torch.Tensor


class Recording(transformers.Trainer):
    """The log itself is rounded to four decimals."""

    totals: list[float]

    def log(self, logs: dict[str, float], *args: Any) -> None:
        if "loss" in logs:
            self.totals.append(self._total_loss_scalar)


def train(batch: int) -> Run:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer.pad_token = tokenizer.eos_token
    # The licence's headings and sentences: real text of very uneven lengths.
    texts = " ".join((CHECKOUT / "LICENSE").read_text().split()).split(". ")
    rows = [tokenizer(text, truncation=True, max_length=LONGEST) for text in texts]
    rows = [row for row in rows if len(row["input_ids"]) > 1]
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0)
    gradients: list[torch.Tensor] = []

    class Watching(torch.optim.AdamW):
        def step(self, closure: Any = None) -> Any:
            if not gradients:
                gradients.append(torch.cat([each.grad.flatten() for each in model.parameters()]))
            return super().step(closure)

    with tempfile.TemporaryDirectory() as folder:
        args = transformers.TrainingArguments(
            folder,
            max_steps=STEPS,
            per_device_train_batch_size=batch,
            gradient_accumulation_steps=WINDOW // batch,
            max_grad_norm=0,
            logging_steps=1,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        trainer = Recording(
            model,
            args,
            data_collator=transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
            train_dataset=(rows * STEPS)[: STEPS * WINDOW],
            optimizers=(Watching(model.parameters(), lr=5e-5), None),
        )
        trainer.totals = [0.0]
        trainer.train()
    return Run([after - before for before, after in zip(trainer.totals, trainer.totals[1:])], gradients[0])


def picture(large: Run, accumulated: Run, patched: Run) -> str:
    everything = large.losses + accumulated.losses + patched.losses
    low, high = int(min(everything)), int(max(everything)) + 1

    def x(step: int) -> float:
        return round(LEFT + 10 + (RIGHT - LEFT - 20) * (step - 1) / (STEPS - 1), 1)

    def y(loss: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (loss - low) / (high - low), 1)

    title = f"distilgpt2 on transformers {transformers.__version__}"
    shapes = [
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#ffffff"/>',
        f'<text x="{LEFT}" y="26" font-size="16" font-weight="bold">{title}</text>',
        f'<text x="{(LEFT + RIGHT) // 2}" y="{HEIGHT - 8}" text-anchor="middle">optimizer step</text>',
        f'<text transform="translate(18 {(TOP + BOTTOM) // 2}) rotate(-90)" text-anchor="middle">logged loss</text>',
    ]
    for loss in range(low, high + 1):
        shapes.append(f'<path d="M{LEFT} {y(loss)}H{RIGHT}" stroke="#d8dee4"/>')
        shapes.append(f'<text x="{LEFT - 8}" y="{y(loss) + 4}" text-anchor="end">{loss}</text>')
    for step in (1, *range(5, STEPS + 1, 5)):
        shapes.append(f'<text x="{x(step)}" y="{BOTTOM + 18}" text-anchor="middle">{step}</text>')
    lines = (
        (large, f"one batch of {WINDOW}", 'stroke="#afb8c1" stroke-width="8"'),
        (accumulated, f"{WINDOW} batches of 1", 'stroke="#d95f02" stroke-width="2" stroke-dasharray="6 3"'),
        (patched, f"{WINDOW} batches of 1, with hfpatch", 'stroke="#0550ae" stroke-width="2"'),
    )
    for position, (run, label, stroke) in enumerate(lines):
        points = " ".join(f"{x(step)},{y(loss)}" for step, loss in enumerate(run.losses, 1))
        shapes.append(f'<polyline points="{points}" fill="none" stroke-linejoin="round" {stroke}/>')
        shapes.append(f'<path d="M{LEFT + 170 * position} 50h30" {stroke}/>')
        shapes.append(f'<text x="{LEFT + 170 * position + 38}" y="54">{label}</text>')
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1f2328">'
    return "\n".join([opening, *shapes, "</svg>\n"])


def main() -> None:
    large, accumulated = train(WINDOW), train(1)
    hfpatch.activate(enable="accumulation-matches-large-batch", strict=True)
    patched = train(1)
    for label, run in (("without hfpatch", accumulated), ("with hfpatch", patched)):
        gradient = (run.first_gradient - large.first_gradient).double().norm() / large.first_gradient.double().norm()
        losses = [abs(ours / theirs - 1) for ours, theirs in zip(run.losses, large.losses)]
        print(f"{label}: first gradient {gradient:.1e}, first loss {losses[0]:.1e}, worst loss {max(losses):.1e}")
    (CHECKOUT / "docs" / "accumulation.svg").write_text(picture(large, accumulated, patched))


if __name__ == "__main__":
    main()
