import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).parents[2] / "scripts" / "check_layout.py"
TREE = {
    "base/os/linux/file.cc": "#include <unistd.h>\n",
    "api/templates/interfaces.h.in": "#include <CL/cl.h>\n",
    "model/state/model.h": '#include <vector>\n#include "cltape/interfaces.h"\n',
    "recorder/include/cltape/recorder.h": '#include "cltape/interfaces.h"\n',
    "analysis/plan/plan.h": '#include "model/state/model.h"\n',
}


def check(more):
    with tempfile.TemporaryDirectory() as root:
        for name, text in {**TREE, **more}.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return subprocess.run([sys.executable, CHECKER, root], capture_output=True, text=True)


class Layout(unittest.TestCase):
    def test_a_tree_that_keeps_the_rules_passes(self):
        self.assertEqual(check({}).returncode, 0)

    def test_each_broken_rule_is_named(self):
        for more, message in [
            ({"api/call/a.cc": '#include "model/state/model.h"'}, "api/ may not use model/"),
            ({"model/a.cc": "#include <cltape/recorder.h>"}, "model/ may not use recorder/"),
            ({"base/a.cc": '#include "cltape/interfaces.h"'}, "base/ may not use api/"),
            ({"dropin/a.cc": '#include "analysis/plan/plan.h"'}, "dropin/ may not use analysis/"),
            ({"cli/a.cc": "#include <sys/wait.h>"}, "the system's headers belong in"),
            ({"base/os/a.h": "#include <unistd.h>"}, "the system's headers belong in"),
            ({"recorder/include/cltape/a.h": '#include "model/state/model.h"'}, "is installed"),
            ({f"tests/cli/{number}.cc": "" for number in range(23)}, "tests/cli/ has 23 files"),
        ]:
            with self.subTest(message):
                outcome = check(more)
                self.assertEqual(outcome.returncode, 1)
                self.assertIn(message, outcome.stderr)


if __name__ == "__main__":
    unittest.main()
