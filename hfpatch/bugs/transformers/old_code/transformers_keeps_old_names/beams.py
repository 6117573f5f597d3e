"""The bookkeeping of beam search, for code that has a decoding loop of its own."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch

from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release


class _Finished(NamedTuple):
    score: float
    tokens: torch.Tensor
    origins: Any


class BeamScorer:
    """The base class."""


class BeamSearchScorer(BeamScorer):
    def __init__(
        self,
        batch_size: int,
        num_beams: int,
        device: torch.device,
        length_penalty: float = 1.0,
        do_early_stopping: bool | str = False,
        num_beam_hyps_to_keep: int = 1,
        num_beam_groups: int = 1,
        max_length: int | None = None,
    ) -> None:
        if num_beam_groups != 1:
            raise ValueError(f"hfpatch: BeamSearchScorer is back for one group only. {way_to_real_release()}")
        if num_beams < 2 or (do_early_stopping == "never" and max_length is None):
            raise ValueError("beam search needs two beams or more, and do_early_stopping='never' needs max_length")
        self.num_beams = self.group_size = num_beams
        self.device, self.length_penalty, self.do_early_stopping = device, length_penalty, do_early_stopping
        self.num_beam_hyps_to_keep, self.num_beam_groups, self._max_length = num_beam_hyps_to_keep, 1, max_length
        self._beam_hyps: list[list[_Finished]] = [[] for _ in range(batch_size)]  # for each prompt, the best first
        self._done = torch.zeros(batch_size, dtype=torch.bool, device=device)

    @property
    def is_done(self) -> torch.Tensor:
        return self._done.all()

    def process(
        self,
        input_ids: torch.Tensor,
        next_scores: torch.Tensor,
        next_tokens: torch.Tensor,
        next_indices: torch.Tensor,
        pad_token_id: Any = None,
        eos_token_id: Any = None,
        beam_indices: Any = None,
        group_index: int = 0,
        decoder_prompt_len: int = 0,
    ) -> dict[str, torch.Tensor]:
        """Takes each prompt's candidates, the best first, and returns those that go on."""
        width, ends = self.num_beams, torch.isin(next_tokens, _as_ids(eos_token_id).to(next_tokens.device))
        rows = next_indices + width * torch.arange(len(next_indices), device=next_indices.device)[:, None]
        was_done = self._done.clone()[:, None].to(next_tokens.device)
        if (((~ends).sum(dim=1, keepdim=True) < width) & ~was_done).any():
            raise ValueError(f"fewer than {width} of a prompt's candidates go on: offer more of them")
        length = input_ids.shape[1] - decoder_prompt_len
        for prompt in (~self._done).nonzero().flatten().tolist():
            for rank in ends[prompt, :width].nonzero().flatten().tolist():
                row = rows[prompt, rank]
                origins = None if beam_indices is None else (*beam_indices[row], row)
                # Those versions that know the prompt's length count the end token too.
                counted = length + bool(decoder_prompt_len)
                self._finish(prompt, input_ids[row].clone(), next_scores[prompt, rank].item(), counted, origins)
            self._done[prompt] = self._cannot_improve(prompt, next_scores[prompt].max().item(), length + 1)
        going_on = ends.long().sort(dim=1, stable=True).indices[:, :width]
        columns = {"scores": (next_scores, 0), "tokens": (next_tokens, pad_token_id), "indices": (rows, 0)}
        return {
            f"next_beam_{name}": values.gather(1, going_on).masked_fill(was_done, int(blank or 0)).flatten()
            for name, (values, blank) in columns.items()
        }

    def finalize(
        self,
        input_ids: torch.Tensor,
        final_beam_scores: torch.Tensor,
        final_beam_tokens: torch.Tensor,
        final_beam_indices: torch.Tensor,
        max_length: int | None,
        pad_token_id: Any = None,
        eos_token_id: Any = None,
        beam_indices: Any = None,
        decoder_prompt_len: int = 0,
    ) -> dict[str, Any]:
        for row, tokens in enumerate(input_ids):
            if not self._done[row // self.num_beams]:
                origins, length = beam_indices and beam_indices[row], len(tokens) - decoder_prompt_len
                self._finish(row // self.num_beams, tokens, final_beam_scores[row].item(), length, origins)
        best = [each for finished in self._beam_hyps for each in finished[: self.num_beam_hyps_to_keep]]
        lengths = [len(each.tokens) for each in best]
        if pad_token_id is None and len(set(lengths)) > 1:
            raise ValueError("sequences of different lengths need a pad_token_id")
        width = min(max(lengths) + 1, max_length or max(lengths) + 1)
        sequences = input_ids.new_full((len(best), width), int(pad_token_id or 0))
        indices = None if beam_indices is None else torch.full_like(sequences, -1)
        for row, each in enumerate(best):
            ended = torch.cat([each.tokens, _as_ids(eos_token_id)[:1].to(input_ids)])[:width]
            sequences[row, : len(ended)] = ended
            if indices is not None:
                indices[row, : len(each.origins)] = torch.tensor(each.origins)
        scores = torch.tensor([each.score for each in best], device=self.device)
        return {"sequences": sequences, "sequence_scores": scores, "beam_indices": indices}

    def _finish(self, prompt: int, tokens: torch.Tensor, log_probability: float, length: int, origins: Any) -> None:
        found = [*self._beam_hyps[prompt], _Finished(log_probability / length**self.length_penalty, tokens, origins)]
        self._beam_hyps[prompt] = sorted(found, key=lambda each: -each.score)[: self.num_beams]

    def _cannot_improve(self, prompt: int, best_running: float, length: int) -> bool:
        finished = self._beam_hyps[prompt]
        if len(finished) < self.num_beams:
            return False
        if self.do_early_stopping == "never" and self.length_penalty > 0 and self._max_length:
            length = self._max_length
        return self.do_early_stopping is True or finished[-1].score >= best_running / length**self.length_penalty


def _as_ids(ids: Any) -> torch.Tensor:
    return torch.as_tensor([] if ids is None else ids, dtype=torch.long).flatten()
