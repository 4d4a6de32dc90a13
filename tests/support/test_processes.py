import os
import subprocess
import sys

import pytest

# The child holds the pipe open for as long as it lives.
PARENT = '''\
import sys
from ruleproof.support.processes import call_as_program
code = f"""
import time
with open({sys.argv[1]!r}, "w") as pipe:
    print("started", file=pipe, flush=True)
    time.sleep(60)
    print("lived", file=pipe)
"""
call_as_program(exec, [code], 100)
'''


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no named pipes of this kind")
def test_a_child_ends_with_a_parent_that_is_terminated(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with subprocess.Popen([sys.executable, "-c", PARENT, path]) as parent, path.open() as pipe:
        assert pipe.readline() == "started\n"
        parent.terminate()
        assert pipe.read() == ""
