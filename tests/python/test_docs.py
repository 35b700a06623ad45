"""Each Python block of the manual is a whole program."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manuals_programs_run(run):
    text = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    programs = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    assert programs
    for program in programs:
        run("anyshmem", "run", "--no-mps", "-n", 3, sys.executable, "-c", program)
