"""Tables come back from each format as they were, and text stays text."""

import csv

import numpy as np
import pandas as pd
import pytest
from sweeping import small_sweep

import learngames as lg
from learngames.results.export import write_table

READERS = {
    "csv": lambda path: pd.read_csv(path, engine="pyarrow"),
    "dta": pd.read_stata,
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("ending", READERS)
def test_every_value_survives(tmp_path, ending):
    over = {"game.population": [1, 2], "game.bias": [-0.1, 0.3]}
    stored = small_sweep(tmp_path / "out", over, variants={"théorie, 1": {}})
    write_table(stored.arrow(), tmp_path / f"runs.{ending}")
    back = READERS[ending](tmp_path / f"runs.{ending}")
    names = [name.replace(".", "_") if ending == "dta" else name for name in stored.table]
    assert list(back) == names
    assert set(back["variant"]) == {"théorie, 1"}
    np.testing.assert_array_equal(
        back.iloc[:, 1:].to_numpy(float), stored.table.iloc[:, 1:].to_numpy(float)
    )


def test_text_is_not_taken_for_a_formula_or_a_date(tmp_path):
    risky = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "1/2", "007", "1e5"]
    safe = ["a=b", "21 actions", 'say "hi",\nthen']
    write_table(pd.DataFrame({"=name": risky + safe, "number": -1.5}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows] == [f"'{text}" for text in ("=name", *risky)] + safe
    assert rows[1][1] == "-1.5"


def test_stata_names_are_legal_and_distinct(tmp_path):
    names = ["a.b", "a_b", "x" * 40, "x" * 41]
    frame = pd.DataFrame([[1, np.inf, None, "text"], [2, 0.5, "b", None]], columns=names)
    write_table(frame, tmp_path / "t.dta")
    with pd.read_stata(tmp_path / "t.dta", iterator=True) as reader:
        labels = reader.variable_labels()
    assert labels == dict(zip(["a_b", "a_b_2", "x" * 32, "x" * 30 + "_2"], names, strict=True))


def test_a_file_is_replaced_only_on_request(tmp_path):
    path, frame = tmp_path / "t.csv", pd.DataFrame({"a": [1]})
    path.write_text("mine")
    with pytest.raises(lg.InputError, match="already exists"):
        write_table(frame, path)
    assert path.read_text() == "mine"
    write_table(frame, path, overwrite=True)
    assert pd.read_csv(path).equals(frame)
