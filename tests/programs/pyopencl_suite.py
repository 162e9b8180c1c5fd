"""A pytest suite that knows nothing of cltape. $FACTOR stands for an edit to the code under test."""
import os

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

FACTOR = np.float32(os.environ.get("FACTOR", 2))


@pytest.fixture(scope="session")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.mark.parametrize("count", [1, 1000])
def test_a_kernel_scales_each_element(queue, count):
    source = "kernel void scale(float factor, global float* a) { a[get_global_id(0)] *= factor; }"
    values = cl.array.to_device(queue, np.arange(count, dtype=np.float32))
    cl.Program(queue.context, source).build().scale(queue, (count,), None, FACTOR, values.data)
    np.testing.assert_array_equal(values.get(), 2 * np.arange(count))


def test_a_reduction_sums(queue):
    assert cl.array.sum(cl.array.to_device(queue, np.arange(100, dtype=np.int32))).get() == 4950


def test_bad_source_raises(queue):
    with pytest.raises(cl.RuntimeError, match="BUILD_PROGRAM_FAILURE"):
        cl.Program(queue.context, "kernel void broken() { nonsense }").build()
