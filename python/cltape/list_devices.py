"""Asks for all platforms and devices, so that a trace of this program can answer for them while tests are listed."""
import ctypes
from typing import Any

DEVICE_TYPES = (1, 2, 4, 8, 16, 6, 0xFFFFFFFF)  # Default, CPU, GPU, accelerator, custom, CPU or GPU, all.


def handles(function: Any, *arguments: Any) -> list[ctypes.c_void_p]:
    count = ctypes.c_uint(0)
    function(*arguments, 0, None, ctypes.byref(count))
    found = (ctypes.c_void_p * count.value)()
    if count.value:
        function(*arguments, count, found, None)
    return [ctypes.c_void_p(handle) for handle in found]


def main() -> None:
    opencl = ctypes.CDLL("libOpenCL.so.1")
    opencl.clCreateContext.restype = ctypes.c_void_p
    for platform in handles(opencl.clGetPlatformIDs):
        devices = [handles(opencl.clGetDeviceIDs, platform, ctypes.c_uint64(kind)) for kind in DEVICE_TYPES]
        for device in devices[-1]:  # A trace describes each device that has had a context.
            context = opencl.clCreateContext(None, 1, ctypes.byref(device), None, None, None)
            opencl.clReleaseContext(ctypes.c_void_p(context))


if __name__ == "__main__":
    main()
