import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "bargaining.py"


def test_the_market_converges_and_the_ultimatum_does_not(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLE))
    lines = capsys.readouterr().out.splitlines()
    demand, price = (float(line.split()[1]) for line in lines if line.startswith("1000"))
    assert demand < 7
    assert price > 9
    assert (tmp_path / "bargaining.png").stat().st_size > 0
