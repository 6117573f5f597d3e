import torch
from transformers import BatchEncoding, BatchFeature

EXPECTED = {"BatchEncoding": [1, 2], "BatchFeature": [1, 2]}


def probe() -> object:
    batches = [cls({"ids": torch.tensor([1, 2]), "names": ["a", "b"]}) for cls in (BatchEncoding, BatchFeature)]
    return {type(each).__name__: each.to("cpu")["ids"].tolist() for each in batches}
