"""The PettingZoo ids are there whichever package is imported first, and cost nothing until then."""

import subprocess
import sys

import pytest

MAKE = "assert pettingzoo.make('aec', 'learngames/cheap_talk-v0').possible_agents"


@pytest.mark.parametrize(
    "program",
    [
        f"import pettingzoo, learngames; {MAKE}",
        "import importlib.util, sys, learngames; importlib.util.find_spec('pettingzoo'); "
        "assert not {'pettingzoo', 'gymnasium', 'numba', 'numpy'} & sys.modules.keys(); "
        f"learngames.GameEnv; import pettingzoo; {MAKE}",
    ],
    ids=["pettingzoo first", "learngames first"],
)
def test_the_ids_are_registered(program):
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", program], check=True)
