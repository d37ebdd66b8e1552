import runpy
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "bargaining.py"


def test_the_market_converges_and_the_ultimatum_does_not(tmp_path, monkeypatch, capsys):
    """Nine untrained buyers already bid above 9, so each figure is set against its first."""
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLE))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    first, last = ([row[1:] for row in rows if row[:1] == [period]] for period in ("1", "1000"))
    (_, early_rejections), (early_price, _) = ([*map(float, row)] for row in first)
    (demand, rejections), (price, _) = ([*map(float, row)] for row in last)
    assert price == pytest.approx(9.75, abs=0.02)
    assert price - early_price > 0.3
    assert demand < 7  # against 9 in equilibrium
    assert rejections < early_rejections / 2
    assert (tmp_path / "bargaining.png").stat().st_size > 0
