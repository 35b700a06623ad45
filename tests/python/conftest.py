import os
import subprocess
import sys
import textwrap

import pytest

ON_LOOPBACK = {
    "GLOO_SOCKET_IFNAME": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "ROCSHMEM_BOOTSTRAP_SOCKET_IFNAME": "lo",
    "UCX_NET_DEVICES": "lo",
}
SECONDS_PER_COMMAND = 100


@pytest.fixture
def run():
    """Runs a command, and checks its status unless that is None."""

    def run(*words, status=0, **settings):
        path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        environment = os.environ | ON_LOOPBACK | {"PATH": path, "ROCSHMEM_TIMEOUT": "60"} | settings
        result = subprocess.run(
            ["timeout", "--kill-after=15", str(SECONDS_PER_COMMAND), *map(str, words)],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert status in (None, result.returncode), result.stdout
        return result

    return run


@pytest.fixture
def run_script(run):
    """Runs Python source, which has rocshmem4py's names, as a job."""

    def run_script(pes, source, **options):
        script = "from rocshmem4py import *\n" + textwrap.dedent(source)
        return run(
            "anyshmem", "run", "--no-mps", "-n", pes, sys.executable, "-c", script, **options
        )

    return run_script
