"""The cheapest path through a sequence of choices, for many tokens at once."""

import numpy as np

from cuelang.arrays import Floats, Ints


def cheapest_path(cost: Floats, jump: Floats) -> Ints:
    """A state for each (token, frame), by Viterbi's algorithm.

    `cost` is (tokens, frames, states), and `jump` is (tokens, frames - 1, state entered, state left).
    """
    tokens, frames, _ = cost.shape
    # numpy is slow along a short last axis, so the tokens go last.
    own, moves = (np.asfortranarray(each).T for each in (cost, jump))
    totals = [own[:, 0]]
    for frame in range(1, frames):
        totals.append(own[:, frame] + (totals[-1][:, None] + moves[:, :, frame - 1]).min(0))
    path = np.empty((tokens, frames), np.intp)
    path[:, -1], each = totals[-1].argmin(0), np.arange(tokens)
    for frame in range(frames - 2, -1, -1):
        path[:, frame] = (totals[frame] + moves[:, path[:, frame + 1], frame, each]).argmin(0)
    return path
