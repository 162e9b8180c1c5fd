"""pytest --cltape=sim."""
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

SUITE = '''\
    import subprocess, sys
    import pytest
    from library import scale

    def test_good(queue):
        assert scale(queue, [1, 2], 2) == [2, 4]

    def test_overrun(queue):
        assert scale(queue, [1, 2], 2, items=3) == [2, 4]

    def test_same_overrun(queue):
        assert scale(queue, [1, 2], 2, items=3) == [2, 4]

    def test_good_again(queue):
        assert scale(queue, [1], 3) == [3]

    @pytest.mark.cltape(hazards=["out-of-bounds"])
    def test_known_overrun(queue):
        scale(queue, [1, 2], 2, items=3)

    def test_overrun_in_a_child():
        subprocess.run([sys.executable, "-c", "import library as l; "
                        "l.scale(l.cl.CommandQueue(l.cl.create_some_context(False)), [1], 2, items=2)"])

    def test_no_opencl():
        assert sum([1, 2]) == 3
'''


@pytest.mark.parametrize("more", [[], ["-n", "2"]])
def test_a_finding_fails_its_own_test_and_names_the_line(project, more):
    project.write("test_it.py", SUITE)
    run = project.pytest("--cltape=sim", "--cltape-sarif=found.sarif", *more)
    assert run.status == 1, run
    assert run.having("failure") == ["test_overrun", "test_overrun_in_a_child", "test_same_overrun"], run
    assert len(run.having("passed")) == 4
    assert run.texts["test_overrun"].startswith("cltape: hazard: out-of-bounds: ")
    assert "library.py:17, in scale\n" in run.texts["test_overrun"]
    assert "test_it.py:9, in test_overrun\n" in run.texts["test_overrun"]
    assert "test_it.py:12, in test_same_overrun\n" in run.texts["test_same_overrun"]
    results = json.loads((project.folder / "found.sarif").read_text())["runs"][0]["results"]
    assert [result["ruleId"] for result in results] == ["out-of-bounds"] * 3


def test_the_device_and_the_coverage_are_options(project):
    project.write("test_it.py", '''
        from library import scale

        def test_on_mali(queue):
            assert "Mali" in queue.device.name and scale(queue, [1], 2) == [2]
        ''')
    run = project.pytest("--cltape=sim", "--cltape-device=mali-g610", "--cltape-coverage=kernels.info")
    assert (run.status, run.tests) == (0, {"test_on_mali": "passed"}), run
    assert "FNDA:1,scale" in (project.folder / "kernels.info").read_text()


def test_a_read_that_nobody_waits_for_fails_its_test(project):
    project.write("test_it.py", '''
        import numpy as np, pyopencl as cl
        kept = []

        def test_unawaited(queue):
            data = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(4))
            kept.append(cl.enqueue_copy(queue, np.ones(4), data, is_blocking=False))

        def test_later(queue):
            kept.pop().wait()
        ''')
    run = project.pytest("--cltape=sim")
    assert run.tests == {"test_unawaited": "failure", "test_later": "passed"}, run
    assert "missing-wait" in run.texts["test_unawaited"]


def test_an_option_of_another_mode_is_refused(project):
    for arguments in (["--cltape=sim", "--cltape-ulp=2"], ["--cltape-ulp=2"]):
        run = project.pytest(*arguments)
        assert run.status == 4 and "--cltape-ulp needs --cltape=record or --cltape=replay" in run.output, run


def test_the_readmes_first_test_passes(project):
    root = Path(__file__).parents[2]
    example = (root / "examples/test_twice.py").read_text()
    assert (root / "README.md").read_text().split("```python\n")[1].split("```")[0] in example
    project.write("test_twice.py", example)
    run = project.pytest("--cltape=sim")
    assert (run.status, run.tests) == (0, {"test_twice": "passed"}), run


def test_junits_file_has_the_results_of_each_device(project):
    project.write("test_it.py", "def test_mali(queue): assert 'Mali' in queue.device.name")
    run = project.pytest("--cltape=sim", "--cltape-device=portable,mali-g610")
    cases = ElementTree.parse(project.folder / "junit.xml").iter("testcase")
    assert [(case.get("classname"), len(case)) for case in cases] == [("portable.test_it", 1), ("mali-g610.test_it", 0)]
    assert run.status == 1, run
