"""Files as laboratories save them."""

import io
import unicodedata

import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.fitting.data.reading import read_choices
from learngames.fitting.options import checked

CLEAN = """subject,round,choice,payoff
Zoé,1,Coopérer,0.5
Zoé,2,Défaut,-1.25
Zoé,10,Défaut,1234.5
Müller,1,Défaut,2.125
Müller,2,Coopérer,3
"""
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
PAYOFFS = np.array([[1, 0, 2], [2, 1, 0], [0, 2, 1]])
UNNAMED = lg.MatrixGame(PAYOFFS, PAYOFFS.T)


def read(data, game=None, **options):
    return read_choices(data, game, checked(options))


def assert_clean(data, **options):
    (panel,) = (choices := read(data, **options)).panels
    assert choices.subjects.iloc[:, 0].tolist() == ["Müller", "Zoé"]
    assert panel.strategies == ["Coopérer", "Défaut"]
    assert panel.rounds.tolist() == [1, 2, 1, 2, 10]
    assert panel.actions.tolist() == [1, 0, 0, 1, 1]
    assert panel.payoffs.tolist() == [2.125, 3, 0.5, -1.25, 1234.5]


def saved(folder, text, encoding="utf-8"):
    (folder / "lab.csv").write_bytes(text.encode(encoding))
    return folder / "lab.csv"


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1234", "1.234"),
    "quoted thousands": CLEAN.replace("1234.5", '"$1,234.5"'),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "titles": 'sep=;\nSession 3, "pilot", round 1, of 2, a, b\nSubject\n\n' + EUROPEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "header case": " SUBJECT, Round ,Choice,Payoff (€)\n" + "".join(ROWS),
    "reversed": HEADER + "".join(reversed(ROWS)),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "spare columns": CLEAN.replace("\n", ",,\n"),
    "choice case": CLEAN.replace("10,Défaut", "10.0, DÉFAUT "),
    "decomposed accents": CLEAN.replace("Zoé,2", unicodedata.normalize("NFD", "Zoé,2")),
    "typeset minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_forms_of_text(tmp_path, text):
    assert_clean(saved(tmp_path, text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert_clean(saved(tmp_path, EUROPEAN.replace("round", "Période"), encoding), round="PÉRIODE")


def test_frames_and_workbooks(tmp_path):
    frame, path = pd.read_csv(io.StringIO(CLEAN)), tmp_path / "lab.xlsx"
    assert_clean(frame)
    assert_clean(frame.set_index(["subject", "round"]))
    typed_in = frame.astype(object).replace({0.5: "0,5"})
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["Notes"]).to_excel(book, sheet_name="About")
        typed_in.to_excel(book, sheet_name="A", startrow=3, startcol=2, index=False)
    assert_clean(path)
    with pd.ExcelWriter(path, mode="a") as book:
        frame.replace({3: None}).to_excel(book, sheet_name="B", startrow=3, index=False)
    assert_clean(path, sheet="A")
    for sheet, message in [
        (None, "option sheet"),
        ("B", "row 9: payoff is empty"),
        ("C", "has no sheet 'C'"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            read(path, sheet=sheet)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Zoé,10", "Zoé,1", "row 6: round '1' is duplicated: the same subject has it at row 4"),
        ("Défaut,-1.25", "?,-1.25", r"row 5: choice '\?' may stand for a choice not made"),
        ("Zoé,2", ",2", "row 5: subject is empty"),
        (",-1.25", "", "row 5: payoff is empty"),
        ("-1.25", "lost", "row 5: payoff 'lost' is not a number"),
        ("-1.25", "1e999", "row 5: payoff '1e999' is not a number"),
        ("-1.25", "-1,25", "row 5: it has 5 cells, but the header has 4"),
        ("-1.25", '"-1,25"', "row 5: payoff '-1,25' does not have this column's decimal mark"),
        ("Zoé,2", '"Zoé,2', "row 5: a quoted cell is not closed"),
        ("Zoé,2", "Zoé,2.5", "row 5: round '2.5' is not a whole number"),
        ("choice", "action", "row 3: no column 'choice'.*'action'"),
        ("payoff", "points", "row 3: no column 'payoff'"),
        ("payoff", "payoff,Choice", "row 3: 2 columns are called 'choice'"),
        ("Coopérer", "Défaut", "should have 2 to 1,000 distinct values"),
        ("".join(ROWS), "", "no rows of choices"),
    ],
)
def test_mistakes_are_named_with_their_row(tmp_path, old, new, message):
    with pytest.raises(lg.InputError, match=message):
        lg.fit(saved(tmp_path, "A title\n\n" + CLEAN.replace(old, new)))


def test_a_mark_that_could_be_either_needs_the_option(tmp_path):
    path = saved(tmp_path, "subject;round;choice;payoff\n1;1;a;1.250\n1;2;b;7\n")
    with pytest.raises(lg.InputError, match="row 2: payoff '1.250' may have a decimal or a thous"):
        read(path)
    assert [read(path, decimal=mark).panels[0].payoffs[0] for mark in ".,"] == [1.25, 1250]


def one_subject(choices):
    return pd.DataFrame(
        {"subject": 1, "round": range(len(choices)), "choice": choices, "payoff": 1}
    )


@pytest.mark.parametrize(
    ("common", "slip"),
    [("cooperate", "coperate"), ("yes", "yse"), ("r", "rr"), ("up", "up."), ("10", "1O")],
)
def test_a_near_miss_is_refused_unless_it_is_listed(common, slip):
    choices = one_subject([common, "0"] * 20 + [slip])
    with pytest.raises(lg.InputError, match=f"index 40: choice '{slip}' .* slip for '{common}'"):
        read(choices)
    assert read(choices, strategies=["0", common, slip]).panels[0].actions[-1] == 2


@pytest.mark.parametrize(
    ("common", "rare"),
    [("option 1", "option 2"), ("A", "B"), ("100", "10"), ("increase", "decrease")],
)
def test_another_rare_choice_is_only_pointed_out(common, rare):
    notes = read(one_subject([common, "0"] * 20 + [rare])).notes
    assert any("only once" in note and rare in note for note in notes)


def test_a_choice_not_made_is_a_round_not_played(tmp_path):
    path = saved(tmp_path, CLEAN + "Zoé,3,,0\nZoé,4,NA,\nNobody,1,,\nZoé,5,-1,0\n")
    assert_clean(path, missing=-1)
    assert (
        "Rows with no choice, each taken for a round not played: 4." in read(path, missing=-1).notes
    )
    assert read(one_subject(["NA", "EU"]), strategies=["EU", "NA"]).panels[0].actions.tolist() == [
        1,
        0,
    ]


def test_rounds_in_several_columns():
    frame = one_subject(list("abcd")).assign(game=[2, 1, 10, 1], period=[1, 2, 1, 1])
    fits = lg.fit(frame, round=["game", "period"], models="random")
    assert fits.predictions("random")[["game", "period", "choice"]].to_numpy().tolist() == [
        [1, 1, "d"],
        [1, 2, "b"],
        [2, 1, "a"],
        [10, 1, "c"],
    ]


def test_each_file_is_a_session_with_its_own_decimal_mark(tmp_path):
    (tmp_path / "other.csv").write_text(EUROPEAN, encoding="utf-8")
    paths = [saved(tmp_path, CLEAN), tmp_path / "other.csv"]
    choices = read(paths)
    assert len(choices.subjects) == 4
    assert choices.panels[0].payoffs.tolist() == [2.125, 3, 0.5, -1.25, 1234.5] * 2
    with pytest.raises(lg.InputError, match="listed twice"):
        read([paths[0], str(paths[0])])
    paths[1].write_text(EUROPEAN.replace("-1,25", "x"), encoding="utf-8")
    with pytest.raises(lg.InputError, match="other.csv, row 3: payoff 'x'"):
        read(paths)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_few_accents_do_not_confuse_the_encoding(tmp_path, encoding):
    path = saved(tmp_path, one_subject(list("ÄÖÜ")).to_csv(), encoding)
    assert read(path).panels[0].strategies == list("ÄÖÜ")


def test_letters_that_were_lost_do_not_merge_strategies():
    with pytest.raises(lg.InputError, match="index 1: .* could not be read"):
        read(one_subject(["a", "\ufffd"]))


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "cut.xlsx").write_bytes(b"PK\x03\x04")
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)))
    (tmp_path / "empty.csv").touch()
    for name in ("absent.csv", "absent.xlsx", "cut.xlsx", "binary.csv", "empty.csv"):
        with pytest.raises(lg.InputError, match=name):
            lg.fit(tmp_path / name)


def actions(game, choices, columns=None, **options):
    rows = {"subject": 1, "round": range(len(choices)), "choice": choices}
    frame = pd.DataFrame(rows | (columns or {"opponent": choices}))
    return read(frame, game, **options).panels[0].actions.tolist()


def test_choices_are_names_or_positions():
    named = UNNAMED.replace(row_strategies=["Rock", "Paper", "Scissors"])
    assert actions(named, ["scissors", "ROCK"]) == [2, 0]
    assert actions(UNNAMED, ["s", "r"], strategies=["r", "p", "s"]) == [2, 0]
    assert actions(UNNAMED, [0, 1]) == actions(named, [0, 1]) == [0, 1]
    assert actions(UNNAMED, [3, 1]) == [2, 0]
    assert actions(UNNAMED, [2, 1], numbered_from=1) == [1, 0]
    assert actions(UNNAMED, [1, 2], {"opponent": [3, 3]}) == [0, 1]
    ultimatum, centipede = lg.Ultimatum(strategy_method=True), lg.Centipede(strategy_method=True)
    assert actions(ultimatum, [4, 5], role="proposer") == [3, 4]
    assert actions(centipede, [1, 13], {"opponent": [2, 14]}, role="first") == [0, 6]
    assert actions(centipede, [7, 2], role="first") == [6, 1]


def test_payoffs_settle_the_numbering():
    game = lg.MatrixGame(np.diag([1, 2, 3]), np.diag([1, 2, 3]))
    assert actions(game, [1, 2], {"opponent": [1, 2], "payoff": [1, 2]}) == [0, 1]
    assert actions(game, [1, 2], {"opponent": [1, 2], "payoff": [2, 3]}) == [1, 2]


@pytest.mark.parametrize(
    ("game", "choices", "columns", "message"),
    [
        (UNNAMED, [1, 2], None, "from 0 or from 1"),
        (UNNAMED, [0, 0, 2, 3], None, "index 3: choice '3' is not a strategy"),
        (UNNAMED, ["r", "p"], None, "index 0: choice 'r' is not a strategy.*option strategies"),
        (UNNAMED, [0, 2], {"opponent": [0, 9]}, "index 1: opponent '9' is not a strategy"),
        (
            UNNAMED,
            [0, 2],
            {"opponent": [0, 1], "payoff": [1, 0]},
            "index 1: payoff '0' is not the 2",
        ),
        (UNNAMED, [0, 2], {"payoff": [1, 200]}, "index 1: payoff '200' is outside"),
        (lg.Centipede(strategy_method=True), [1, 3], None, "no column 'role'"),
        (lg.Centipede(strategy_method=True), [1], {"role": "A", "payoff": 4}, "role_names"),
        (
            lg.Ultimatum(strategy_method=True),
            [4, 5, 6, 0, 5],
            {"role": "proposer", "payoff": 0},
            "index 3: choice '0' is not a strategy",
        ),
    ],
)
def test_choices_that_do_not_fit_the_game(game, choices, columns, message):
    with pytest.raises(lg.InputError, match=message):
        actions(game, choices, columns)


def test_a_market_is_fitted_from_payoffs():
    bids = {"subject": 1, "round": [1, 2, 3], "choice": [0.25, 9.75, 5], "payoff": [0, 0.25, 5]}
    fits = lg.fit(pd.DataFrame(bids), "market", role="buyer", models=["random", "equilibrium"])
    assert fits.table.qdm.tolist() == pytest.approx([10 / 11, 4 / 3])
