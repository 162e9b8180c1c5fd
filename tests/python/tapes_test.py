"""pytest --cltape=record and --cltape=replay."""

SUITE = '''\
    import random
    import numpy as np
    import pyopencl as cl
    import pytest
    from library import scale

    def test_first(queue):
        assert scale(queue, [1, 2], 2) == [2, 4]

    @pytest.mark.parametrize("device", cl.get_platforms()[0].get_devices()[:1], ids=lambda device: device.name)
    def test_random(queue, device):
        values = [np.random.randint(1000), random.randrange(1000)]
        assert scale(queue, values, 2) == [2 * value for value in values]

    class TestSkip:
        def test_skips(self, queue):
            pytest.skip(queue.device.name)
'''


def test_each_test_replays_alone_in_any_order_and_beside_a_new_one(project):
    project.write("test_it.py", SUITE)
    project.write("test_plain.py", "def test_no_opencl(): assert sum([1, 2]) == 3")
    recorded = project.pytest("--cltape=record")
    assert recorded.status == 0 and len(recorded.having("passed")) == 3, recorded
    assert len(project.tapes()) == 3
    assert project.pytest("--cltape=replay", "-n", "2").tests == recorded.tests

    alone = project.pytest("--cltape=replay", "-k", "random")
    assert alone.status == 0 and list(alone.tests.values()) == ["passed"], alone

    project.edit("conftest.py", "@pytest", "def pytest_collection_modifyitems(items): items.reverse()\n@pytest")
    project.edit("test_it.py", "def test_first", "def test_new(queue): scale(queue, [5], 2)\n\ndef test_first")
    run = project.pytest("--cltape=replay")
    assert run.tests == {**recorded.tests, "test_new": "failure"}, run
    assert "there is no trace" in run.texts["test_new"]
    assert "pytest --cltape=record test_it.py::test_new" in run.texts["test_new"]


def test_a_mismatch_names_the_line_and_options_that_work(project):
    project.write("test_it.py", "from library import scale\ndef test_one(queue): scale(queue, [1, 2], 2)")
    assert project.pytest("--cltape=record").status == 0

    project.edit("test_it.py", "2], 2)", "2], 3)")
    run = project.pytest("--cltape=replay")
    assert run.status == 1 and run.texts["test_one"].startswith("cltape: mismatch: "), run
    assert "test_it.py:2, in test_one" in run.texts["test_one"]
    assert "unchecked: --cltape-ignore=arg:scale:1" in run.texts["test_one"]
    assert project.pytest("--cltape=replay", "--cltape-ignore=arg:scale:1").status == 0

    project.edit("test_it.py", "2], 3)", "2], 2)")
    project.edit("library.py", "*= a;", "*= a * 1;")
    assert "--cltape-changed-kernels=rerun" in project.pytest("--cltape=replay").texts["test_one"]
    assert project.pytest("--cltape=replay", "--cltape-changed-kernels=rerun").status == 0
    project.edit("library.py", "a * 1;", "a + 1;")
    run = project.pytest("--cltape=replay", "--cltape-changed-kernels=rerun")
    assert "don't give the recorded results" in run.texts["test_one"], run


def test_a_test_that_no_longer_uses_opencl_fails(project):
    project.write("test_it.py", "from library import scale\ndef test_one(queue): scale(queue, [1, 2], 2)")
    assert project.pytest("--cltape=record").status == 0
    project.write("test_it.py", "def test_one(): pass")
    for mode in ("replay", "record"):
        run = project.pytest(f"--cltape={mode}")
        assert run.tests == {"test_one": "failure"} and "no OpenCL call" in run.texts["test_one"], run
    assert project.tapes() == ["test_one.cltape"]


def test_inputs_that_dont_repeat_are_told_when_they_are_recorded(project):
    project.write("test_it.py", '''
        import os, time
        import numpy as np
        from library import scale

        def test_unseeded(queue): scale(queue, np.random.default_rng().random(4), 2)
        def test_clock(queue): scale(queue, [int(time.time()) % 1000], 2)
        def test_crashes(queue): os.abort()
        def test_fails(queue): assert scale(queue, [1], 2) == [3]
        ''')
    run = project.pytest("--cltape=record")
    assert len(run.having("failure")) == 4 and project.tapes() == [], run
    for name in ("test_unseeded", "test_clock"):
        assert "inputs don't repeat" in run.texts[name] and "fixed seed" in run.texts[name]
    assert "status 134" in run.texts["test_crashes"]
    assert "assert [2.0] == [3]" in run.texts["test_fails"]


def test_no_test_passes_on_what_the_stub_gave_another(project):
    project.write("test_old.py", "def test_no_opencl(): pass")
    assert project.pytest("--cltape=record").status == 0
    project.write("test_new.py", '''
        import pytest
        from library import scale

        @pytest.fixture(scope="module")
        def result(queue): return scale(queue, [1], 2)

        def test_first(result): pass
        def test_second(result): pass
        ''')
    project.write("test_import.py", '''
        import pyopencl as cl
        try:
            cl.get_platforms()[0].get_devices()[0].get_info(cl.device_info.WARP_SIZE_NV)
        except cl.Error:
            pass

        def test_imports(): pass
        ''')
    run = project.pytest("--cltape=replay", "test_import.py", "test_new.py", "test_old.py")
    assert run.status == 1 and run.having("passed") == ["test_no_opencl"], run
    assert [name for name, text in run.texts.items() if "there is no trace" in text] == [
        "test_imports", "test_first", "test_second"]


def test_odd_names_and_arguments_keep_their_meaning(project):
    (project.folder / "gpu").mkdir()
    project.write("gpu/test_it.py", '''
        import pytest
        from library import scale

        @pytest.mark.parametrize("factor", [2, 3], ids=["a::b", "a.b"])
        def test_scale(queue, factor): assert scale(queue, [1], factor) == [factor]
        ''')
    for mode in ("record", "replay"):
        run = project.pytest(f"--cltape={mode}", "gpu", "-k", "gpu")
        assert run.status == 0 and len(run.having("passed")) == 2, run
