"""Tables come back from each format as they were, and text stays text."""

import codecs
import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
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


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Cells of two shapes and two games, whose runs lie in pieces out of order."""
    out = tmp_path_factory.mktemp("mixed")
    variants = {"pair": {}, "crowd": {"game.population": 2}, "é": {"game.name": "ultimatum"}}
    for runs in (1, 3):
        options = {"runs": runs, "record": [0, 7], "log": [3], "keep": "values"}
        small_sweep(out, {"agents.decay": [1e-3, 1e-2]}, variants=variants, **options)
    return lg.load(out)


@pytest.mark.parametrize("name", ["policies", "history", "values", "value_history"])
def test_a_tidy_table_has_each_entry_once(mixed, name, monkeypatch):
    monkeypatch.setattr("learngames.results.store.tidy._BATCH_BYTES", 5000)
    expected = []
    for swept, result in mixed.cells():
        for run in range(3):
            for role, array in getattr(result, name).items():
                periods = [(0,), (7,)] if "history" in name else [()]
                tables = array[run].reshape(len(periods), -1, *array.shape[-2:])
                expected += [
                    (*swept.values(), run, role, *periods[when], *place, number)
                    for (when, *place), number in np.ndenumerate(tables)
                ]
    table = mixed.arrow(name).to_pandas()
    assert list(table.itertuples(index=False, name=None)) == expected
    assert list(table)[-4:-1] == ["member", "observation", "action"]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["table", "curves", "plays"])
def test_a_file_written_in_parts_is_the_whole_table(mixed, name, ending, tmp_path, monkeypatch):
    monkeypatch.setattr("learngames.results.store.tidy._BATCH_BYTES", 100)
    path = tmp_path / f"rows.{ending}"
    whole = pd.concat(
        [getattr(result, name).assign(**swept) for swept, result in mixed.cells()],
        ignore_index=True,
    )
    assert mixed.export(path, name) == len(whole)
    back = READERS[ending](path)
    assert list(back)[:3] == ["variant", "agents.decay", "run"]
    pd.testing.assert_frame_equal(back[list(whole)], whole, check_dtype=False, check_exact=True)
    assert path.read_bytes().startswith(codecs.BOM_UTF8 if ending == "csv" else b"PAR1")


def test_an_export_holds_no_more_in_memory_for_more_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("learngames.results.store.tidy._BATCH_BYTES", 10_000)
    monkeypatch.setattr("learngames.sweeps.packing._FASTEST_GROWTH", 1)  # pieces of 64 runs

    def peak(runs):
        stored = small_sweep(tmp_path / "out", runs=runs, periods=1, workers=1)
        held, write = [], pq.ParquetWriter.write_table
        with monkeypatch.context() as patch:
            before = pa.total_allocated_bytes()

            def watched(writer, table):
                held.append(pa.total_allocated_bytes() - before)
                write(writer, table)

            patch.setattr(pq.ParquetWriter, "write_table", watched)
            stored.export(tmp_path / f"{runs}.parquet", "policies")
        return max(held)

    assert peak(128) * 1.5 > peak(1280)
