import tracemalloc

import numpy as np
import pyarrow as pa

from segspark.engine import spill


def test_large_buffers_come_back_aligned_and_a_change_does_not_reach_the_file(tmp_path):
    numbers, texts = np.arange(1 << 20), pa.array(["odd", "x" * (5 << 20)])
    with open(path := tmp_path / "blocks", "wb") as file:
        for block in ("first", (texts, numbers, numbers[:3]), "last"):
            spill.dump(block, file)
    for _ in range(2):
        first, (mapped_texts, mapped, small), last = spill.read(path)
        assert (first, last, mapped_texts, small.tolist()) == ("first", "last", texts, [0, 1, 2])
        assert np.array_equal(mapped, numbers)
        assert mapped.ctypes.data % 64 == 0
        mapped[:] = 0


def test_only_the_pickle_of_the_small_parts_is_read(tmp_path):
    with open(path := tmp_path / "blocks", "wb") as file:
        spill.dump(np.zeros(1 << 20), file)
    tracemalloc.start()
    (block,) = spill.read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < block.nbytes / 10
