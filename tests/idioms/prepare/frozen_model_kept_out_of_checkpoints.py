"""Scripts take a frozen teacher off accelerator._models, so that save_state() writes only the student."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-registers-model-once", "load-state-restores-step"]


def run():
    accelerator, student = Accelerator(), Net()
    teacher = accelerator.prepare(Net().requires_grad_(False))
    accelerator._models.remove(teacher)
    student, optimizer, batches = accelerator.prepare(student, adamw(student), loader(4))
    for batch in batches:
        train_on({**batch, "labels": teacher(batch["x"])["logits"]}, accelerator, student, optimizer)
    accelerator.save_state("state")
    return student
