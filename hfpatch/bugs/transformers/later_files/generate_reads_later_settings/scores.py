"""The later settings that change the next token's scores. Each is called as a logits processor is."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

import torch

_LIKELIEST_FOR_TOP_H = 100
_LIKELIEST_FOR_SELFHASH = 40
_SIZE_OF_HASH_TABLE = 1_000_003


class MinP:
    def __init__(self, share: float, at_least: int) -> None:
        self.share, self.at_least = share, at_least

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        chances = scores.softmax(-1)
        likeliest = chances.topk(self.at_least).values
        return scores.masked_fill(chances < torch.minimum(self.share * likeliest[:, :1], likeliest[:, -1:]), -torch.inf)


class TopH:
    """Keeps the likeliest tokens for as long as they have no more than a share of the entropy."""

    def __init__(self, share: float) -> None:
        self.share = share

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        best = scores.topk(min(_LIKELIEST_FOR_TOP_H, scores.shape[-1]))
        entropy = torch.special.entr(best.values.float().softmax(-1)).cumsum(-1)
        is_dropped = entropy > self.share * entropy[:, -1:]
        is_dropped[:, 0] = False
        kept = best.values.masked_fill(is_dropped, -torch.inf)
        return torch.full_like(scores, -torch.inf).scatter(1, best.indices, kept)


class SequenceBias:
    def __init__(self, biases: Sequence[Any]) -> None:
        self.biases = {tuple(tokens): bias for tokens, bias in biases}

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        scores, length = scores.clone(), input_ids.shape[1]
        for (*before, token), bias in self.biases.items():
            if len(before) <= length:
                scores[(input_ids[:, length - len(before) :] == input_ids.new_tensor(before)).all(1), token] += bias
        return scores


class Guidance:
    """Moves away from what the model would say if its prompt had only the last token."""

    def __init__(self, scale: float, model: Any) -> None:
        self.scale, self.model = scale, model
        self.start: int | None = None

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        self.start = input_ids.shape[1] - 1 if self.start is None else self.start
        unguided = self.model(input_ids[:, self.start :], return_dict=True).logits[:, -1].log_softmax(-1)
        return unguided + self.scale * (scores.log_softmax(-1) - unguided)


class Watermark:
    """Favours the tokens of a list that is drawn anew from the last ones. The detectors draw it in the same way."""

    def __init__(self, settings: Mapping[str, Any], vocabulary: int) -> None:
        self.vocabulary, self.listed = vocabulary, int(vocabulary * settings.get("greenlist_ratio", 0.25))
        self.bias, self.key = settings.get("bias", 2.0), settings.get("hashing_key", 15485863)
        self.width, self.hashes_itself = settings.get("context_width", 1), settings.get("seeding_scheme") == "selfhash"
        self.table: Any = None

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        scores = scores.clone()
        for row, own in zip(input_ids, scores) if input_ids.shape[1] >= self.width else ():
            favoured = self._on_own_list(row, own) if self.hashes_itself else self._list(self.key * int(row[-1]), row)
            own[favoured] += self.bias
        return scores

    def _on_own_list(self, row: torch.Tensor, scores: torch.Tensor) -> list[int]:
        if self.table is None:
            self.table = _shuffled(_SIZE_OF_HASH_TABLE, self.key, row) + 1
        found = []
        for token in scores.argsort(descending=True)[:_LIKELIEST_FOR_SELFHASH]:
            hashes = self.table[torch.cat([row, token[None]])[-self.width :] % _SIZE_OF_HASH_TABLE]
            if token in self._list(int((self.key * hashes * hashes[-1]).min()), row):
                found.append(int(token))
        return found

    def _list(self, seed: int, beside: torch.Tensor) -> torch.Tensor:
        return _shuffled(self.vocabulary, seed % (2**64 - 1), beside)[: self.listed]


def _shuffled(count: int, seed: int, beside: torch.Tensor) -> torch.Tensor:
    return torch.randperm(count, generator=torch.Generator(beside.device).manual_seed(seed), device=beside.device)
