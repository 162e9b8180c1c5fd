"""A user's project in a scratch folder, and pytest run on it."""
import os
import subprocess
import sys
import textwrap
import xml.etree.ElementTree as ElementTree

import pytest

LIBRARY = '''
import functools
import numpy as np
import pyopencl as cl

SOURCE = "kernel void scale(global float* x, float a) { x[get_global_id(0)] *= a; }"


@functools.cache
def kernel_of(context):
    return cl.Program(context, SOURCE).build().scale


def scale(queue, values, factor, items=None):
    values = np.array(values, np.float32)
    data = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    kernel_of(queue.context)(queue, (items or len(values),), None, data, np.float32(factor))
    cl.enqueue_copy(queue, values, data)
    return list(values)
'''

FIXTURES = '''
import pyopencl as cl
import pytest


@pytest.fixture(scope="session")
def queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
'''


class Run:
    """`tests` has the outcome of each test in JUnit's file, and `texts` what that says of a failure."""

    def __init__(self, process, junit):
        self.status, self.output = process.returncode, process.stdout
        self.tests, self.texts = {}, {}
        for case in ElementTree.parse(junit).iter("testcase") if junit.exists() else []:
            ends = [child for child in case if child.tag in ("failure", "error", "skipped")]
            self.tests[case.get("name")] = ends[0].tag if ends else "passed"
            self.texts[case.get("name")] = ends[0].text if ends else ""

    def __repr__(self):
        return f"status {self.status}: {self.output}"

    def having(self, outcome):
        return sorted(name for name, found in self.tests.items() if found == outcome)


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.write("library.py", LIBRARY)
        self.write("conftest.py", FIXTURES)

    def write(self, name, text):
        (self.folder / name).write_text(textwrap.dedent(text))

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def tapes(self):
        return sorted(path.name for path in self.folder.glob("traces/*/*.cltape"))

    def pytest(self, *arguments):
        junit = self.folder / "junit.xml"
        junit.unlink(missing_ok=True)
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        if "--cltape=record" not in arguments:
            environment["OCL_ICD_VENDORS"] = "/nonexistent"
        plugins = ["-p", "cltape.pytest_plugin", *(["-p", "xdist.plugin"] if "-n" in arguments else [])]
        return Run(subprocess.run([sys.executable, "-m", "pytest", *plugins, f"--junitxml={junit}", *arguments],
                                  cwd=self.folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                  text=True), junit)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
