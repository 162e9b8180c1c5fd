"""Test OpenCL code without a GPU. This package has the `cltape` command, and a plugin for pytest."""
