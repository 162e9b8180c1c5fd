"""A first test with no GPU: pytest --cltape=sim test_twice.py"""
import numpy as np
import pyopencl as cl
import pyopencl.array


def test_twice():
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    x = cl.array.to_device(queue, np.arange(4, dtype=np.float32))
    assert list((2 * x).get()) == [0, 2, 4, 6]
