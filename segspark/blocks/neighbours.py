"""Reading a short text with its neighbours: a weighted mean over a window that never crosses documents."""

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, snap
from segspark.blocks.matrices import scale_rows

# A neighbour's weight falls to this part with each sentence, and by the second factor more at a paragraph break.
_DECAY = 0.55
_PARAGRAPH_DECAY = 0.7
_REACH = 6
_BITS = 12


def links_between(opens_document: Array, opens_paragraph: Array) -> Array:
    """(sentences,): the part of its weight that a neighbour keeps from each sentence to the one before it."""
    return (_DECAY * np.where(opens_paragraph, _PARAGRAPH_DECAY, 1) * ~opens_document).astype(np.float32)


def window(links: Array, reach: int = _REACH) -> Csr:
    """(texts, texts), whose rows add up to about 1. `window(links) @ values` gives each text its window's mean.

    Between two texts the weight is the product of the `links` on the way.
    """
    weights, diagonals = np.ones(len(links)), {0: np.ones(len(links))}
    for step in range(1, min(reach, len(links) - 1) + 1):
        weights = weights[:-1] * links[step:]
        diagonals[step] = diagonals[-step] = snap(weights.copy(), _BITS)
    matrix = sp.diags(list(diagonals.values()), list(diagonals), format="csr")
    return scale_rows(matrix, 1 / np.asarray(matrix.sum(axis=1)).ravel()).sorted_indices()
