"""A linear-chain conditional random field over sentences of equal length. Tensors are (position, sentence, tag)."""

import torch
from torch import Tensor, nn


class CRF(nn.Module):
    """The score of a path is the sum of its emission, transition, start and end scores."""

    def __init__(self, tag_count: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(tag_count, tag_count))
        self.start_scores = nn.Parameter(torch.zeros(tag_count))
        self.end_scores = nn.Parameter(torch.zeros(tag_count))

    def compute_loss(self, emissions: Tensor, tags: Tensor) -> Tensor:
        """Return the summed negative log likelihood of the paths in `tags`."""
        emissions = self._add_boundary_scores(emissions)
        # The forward algorithm, on probabilities that are rescaled at each step: one small product for each position.
        maxima, transition_factors = emissions.detach().amax(dim=2, keepdim=True), self.transitions.double().exp()
        (state, *remaining), scales = (emissions - maxima).double().exp(), []
        for emission_factors in remaining:
            scales.append(state.detach().sum(dim=1, keepdim=True))
            state = (state / scales[-1]) @ transition_factors * emission_factors
        log_partition = torch.stack([*scales, state.sum(dim=1, keepdim=True)]).log().sum() + maxima.sum()
        return log_partition - emissions.gather(2, tags[:, :, None]).sum() - self.transitions[tags[:-1], tags[1:]].sum()

    @torch.no_grad()
    def decode_paths(self, emissions: Tensor) -> Tensor:
        """Return the best path of each sentence, by the Viterbi algorithm."""
        scores, *remaining = self._add_boundary_scores(emissions)
        incoming_transitions = self.transitions.T.contiguous()
        history = []
        for emission in remaining:
            history.append(scores)
            scores = (scores[:, None, :] + incoming_transitions).amax(dim=2) + emission
        path = [scores.argmax(dim=1)]
        for scores in reversed(history):
            path.append((scores + incoming_transitions[path[-1]]).argmax(dim=1))
        return torch.stack(path[::-1])

    def _add_boundary_scores(self, emissions: Tensor) -> Tensor:
        boundary_scores = emissions.new_zeros(len(emissions), 1, emissions.shape[2])
        boundary_scores[0] += self.start_scores
        boundary_scores[-1] += self.end_scores
        return emissions + boundary_scores
