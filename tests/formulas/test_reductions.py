import pickle
from collections import Counter
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segspark.blocks import tally
from segspark.blocks.arrays import Csr, mix
from segspark.blocks.sample import Sample
from segspark.engine.local import LocalEngine
from segspark.segmentation.segments import Segments


@given(st.lists(st.lists(st.integers(1, 9), max_size=8), min_size=1, max_size=6), st.integers(9, 40), st.randoms())
def test_a_sample_is_the_longest_prefix_in_any_order_of_merging(parts, budget, random):
    costs = np.array([cost for part in parts for cost in part], np.int64)
    keys, blocks = mix(np.arange(len(costs))), np.split(np.arange(len(costs)), np.cumsum([len(p) for p in parts]))
    random.shuffle(blocks)
    merged = reduce(add, (Sample.of(keys[rows], costs[rows], budget, rows) for rows in blocks))
    order = np.argsort(keys)
    assert merged.columns[0].tolist() == order[np.cumsum(costs[order]) <= budget].tolist()


@settings(deadline=None)
@given(st.lists(st.lists(st.text("abc", max_size=2)), min_size=1, max_size=6), st.integers(1, 4), st.integers(1, 6))
def test_the_top_of_a_sum_by_key(parts, partitions, limit):
    blocks = [({"w": tally.Tally(pa.array(part, pa.string()), np.ones(len(part), np.int64))}, 1) for part in parts]
    pending, tally._PENDING_KEYS = tally._PENDING_KEYS, 3
    try:
        top, count = tally.top_by_key(LocalEngine(partitions).distribute(blocks), {"w": (limit, 2)}, add)
    finally:
        tally._PENDING_KEYS = pending
    expected = sorted((-n, key) for key, n in Counter(key for part in parts for key in part).items() if n >= 2)
    assert list(top["w"].to_dict().items()) == [(key, -n) for n, key in expected[:limit]]
    assert count == len(parts)


@given(st.lists(st.lists(st.sampled_from([0, 1, 7, 2**63, 2**64 - 1])), min_size=1, max_size=4))
def test_a_sum_by_hashes(parts):
    total = tally.Tally.total(tally.Tally(pa.array(part, pa.uint64()), np.full(len(part), 2)) for part in parts)
    assert total.to_dict() == Counter(key for part in 2 * parts for key in part)
    assert len(total.keys) == len(total.to_dict())


@pytest.mark.parametrize("largest", [255, 256, 65_535, 65_536, 999_999])
def test_counts_are_pickled_narrow_and_come_back_as_they_were(largest):
    cells = np.array([*range(1, 200), largest], np.int32)
    counts = Csr((np.tile(cells, 100), np.tile(cells, 100), np.arange(101) * 200), shape=(100, 10**6))
    pickled = pickle.dumps(Segments(None, counts, None, None, None, Counter(short=1)))
    back = pickle.loads(pickled)
    assert len(pickled) // counts.nnz == 3
    assert (back.counts.dtype, (back.counts != counts).nnz, back.shortfalls) == (np.int32, 0, {"short": 1})
