"""The files of z-Tree and oTree give the same choices as a clean table. All data is made up."""

import csv
import io

import laboratory as lab
import numpy as np
import pandas as pd
import pytest

import learngames as lg
from learngames.cli.app import main

PAYOFFS = np.array([[1, 0, 4], [3, 1, 0], [0, 2, 1]]) + 0.5
GAME = lg.MatrixGame(PAYOFFS, PAYOFFS.T)
CLEAN = lab.play(lab.Rps(0.1, [1, 1, 1]), PAYOFFS.T, sessions=2, size=4, rounds=5)
MODELS = {"rps": lg.ErevRoth(), "ewa": lg.EWA()}


def scores(data, game=GAME, **options):
    return lg.fit(data, game, models=MODELS, folds=0, **options).table.log_likelihood.tolist()


def ztree(data, treatments=(2,)):
    lines = [[1, "globals", "Period", "NumPeriods"], [1, "globals", 1, 1]]
    lines += [[1, "subjects", "Period", "Subject", "Group", "Profit", "Quiz"]]
    lines += [[1, "subjects", 1, 1, 1, 0, "-"], [1, "session", "Subject", "Bid"]]
    for number in treatments:
        for now, rows in data.groupby("round"):
            late = ["Late"] * (now > 2)  # a variable that a program first sets in period 3
            lines += [[number, "globals", "Period", "Arm"], [number, "globals", now, 7]]
            lines += [[number, "subjects", "Period", "Subject", "Group", "Profit", *late, "Bid"]]
            lines += [
                [number, "subjects", now, r.subject % 4 + 1, r.group, r.payoff, *late, r.choice]
                for r in rows.itertuples()
            ]
            lines += [[number, "chat", "Period", "Bid"], [number, "chat", now, '"2 "inch']]
    return "".join("\t".join(map(str, ["270105_0930", *line])) + "\t\r\n" for line in lines)


def otree_by_app(data):
    columns = {
        "participant.code": [f"k{subject}x" for subject in data.subject],
        "participant.payoff": 99,
        "player.id_in_group": data.groupby(["session", "round", "group"]).cumcount() + 1,
        "player.role": "",
        "player.payoff": data.payoff,
        "player.bid": data.choice,
        "group.id_in_subsession": data.group + 1,
        "subsession.round_number": data["round"],
        "session.code": [f"s{session}" for session in data.session],
    }
    return pd.DataFrame(columns)


def otree_wide(data, apps=("auction",)):
    long = otree_by_app(data).assign(number=data["round"], **{"session.config.arm": "high"})
    people = ["participant.code", "participant.payoff", "session.code", "session.config.arm"]
    wide = long.pivot(index=people, columns="number").sort_index(axis=1, level=1)
    parts = [wide.set_axis([f"{app}.{n}.{field}" for field, n in wide], axis=1) for app in apps]
    return pd.concat(parts, axis=1).assign(**{"consent.1.player.payoff": 0}).reset_index()


FIRST = CLEAN.query("session == 0")
SAMPLES = {
    "z-Tree": (ztree(FIRST), "\t"),
    "oTree by app": (otree_by_app(FIRST).to_csv(index=False), ","),
    "oTree wide": (otree_wide(FIRST).to_csv(index=False), ","),
}


def resaved(text, delimiter, way, path):
    rows = [line.split(delimiter) for line in text.splitlines()]
    rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
    if way == "workbook":
        cells = pd.DataFrame(rows).map(lambda x: float(x) if x.replace(".", "").isdigit() else x)
        return cells.to_excel(path, header=False, index=False, engine="openpyxl")
    if way == "semicolons":
        rows = [[x.replace(".5", ",5") if x[:1].isdigit() else x for x in row] for row in rows]
    if way == "titles":
        rows = [["Pilot, día 1"], [], *rows, []]
    file = io.StringIO()
    quoting = csv.QUOTE_ALL if way == "quoted" else csv.QUOTE_MINIMAL
    csv.writer(file, delimiter=";" if way == "semicolons" else ",", quoting=quoting).writerows(rows)
    encoding = {"titles": "cp1252", "unicode text": "utf-16"}.get(way, "utf-8-sig")
    return path.write_bytes((text if way == "as written" else file.getvalue()).encode(encoding))


@pytest.mark.parametrize(
    "way", ["as written", "workbook", "semicolons", "titles", "quoted", "unicode text"]
)
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_file_that_was_saved_again(tmp_path, kind, way):
    resaved(*SAMPLES[kind], way, tmp_path / "lab.xls")
    (panel,) = lg.fit(tmp_path / "lab.xls", GAME, choice="bid", models="random").choices.panels
    clean = FIRST.sort_values(["subject", "round"])
    assert panel.actions.tolist() == clean.choice.tolist()
    assert panel.payoffs.tolist() == clean.payoff.tolist()
    assert (
        panel.forgone[panel.opponents].tolist() == PAYOFFS.T[clean["sum"] - clean.choice].tolist()
    )


def write(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path


def test_several_sessions_stay_apart(tmp_path):
    paths = [write(tmp_path / f"{k}.xls", ztree(part)) for k, part in CLEAN.groupby("session")]
    expected = pytest.approx(scores(CLEAN))
    assert scores(paths, choice="Bid") == expected
    assert scores(otree_by_app(CLEAN), choice="bid") == expected
    assert scores(otree_wide(CLEAN), choice="player.bid") == expected
    with pytest.raises(lg.InputError, match="'k0x' is in an earlier file too"):
        scores([otree_by_app(FIRST), otree_by_app(CLEAN)], choice="bid")
    with pytest.raises(lg.InputError, match="should be of one kind"):
        scores([paths[0], otree_by_app(CLEAN)], choice="bid")


def test_sheet_picks_treatments_and_apps(tmp_path):
    twice = scores(pd.concat([FIRST, FIRST.assign(round=FIRST["round"] + 5)]))
    path = write(tmp_path / "lab.xls", ztree(FIRST, treatments=(2, 10)))
    for data, names in [(path, [2, 10]), (otree_wide(FIRST, apps=("b", "a")), ["b", "a"])]:
        with pytest.raises(lg.InputError, match=f"{names[0]}, {names[1]}: pick one"):
            scores(data, choice="bid")
        with pytest.raises(lg.InputError, match="has no (treatment|app) '1' with choices"):
            scores(data, choice="bid", sheet=1)
        with pytest.raises(lg.InputError, match="no column 'offer'.*[Bb]id"):
            scores(data, choice="offer")
        assert scores(data, choice="bid", sheet=names[1]) == pytest.approx(scores(FIRST))
        assert scores(data, choice="bid", sheet=names) == pytest.approx(twice)


def test_treatments_come_from_globals_and_the_session_config(tmp_path):
    for data, arm in [(write(tmp_path / "lab.xls", ztree(FIRST)), 7), (otree_wide(FIRST), "high")]:
        assert lg.fit(data, choice="bid", by="arm", models="random").table.treatment[0] == arm


def test_a_profit_that_was_never_set(tmp_path):
    path = write(tmp_path / "lab.xls", ztree(FIRST.assign(payoff=0)))
    with pytest.raises(lg.InputError, match="Profit is 0 in every row"):
        lg.fit(path, choice="Bid")
    assert scores(path, choice="Bid") == pytest.approx(scores(FIRST))


def test_mistakes_in_ztree_are_named_with_their_row(tmp_path):
    lines = ztree(FIRST).splitlines(keepends=True)
    for text, message in [
        ("".join(lines).replace(lines[8], lines[8].replace("subjects", "subject")), "row 9: this"),
        ("".join(reversed(lines)), "row 1: this row of the table chat comes before its header"),
        ("".join(lines).replace(lines[8], lines[8][:-4] + "9\t\r\n"), "row 9: Bid '9' is not a"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            scores(write(tmp_path / "lab.xls", text), choice="Bid")


def test_a_mistake_in_the_wide_export_is_named_with_its_round():
    wide = otree_wide(FIRST)
    wide.loc[2, "auction.4.player.bid"] = 9
    with pytest.raises(lg.InputError, match="index 2, round 4: player.bid '9' is not a strategy"):
        scores(wide, choice="bid")


def test_a_partner_who_timed_out_teaches_nothing_of_forgone_payoffs(tmp_path):
    missed = (FIRST["round"] == 2) & (FIRST.subject == 0)
    path = write(
        tmp_path / "lab.xls",
        ztree(FIRST.assign(choice=FIRST.choice.mask(missed, -9))).replace("\t-9\t", "\t-\t"),
    )
    fits = lg.fit(path, GAME, choice="Bid", models=MODELS)
    assert "round not played: 1" in str(fits)
    assert "another's choice is not known: 1" in str(fits)
    pair = (FIRST["round"] == 2) & (FIRST.group == FIRST.group[missed].item())
    later = fits.predictions("ewa").query("round > 2").p_0
    expected = lg.fit(FIRST[~pair], GAME, models=MODELS).predictions("ewa").query("round > 2").p_0
    np.testing.assert_allclose(later, expected)


def test_a_game_that_otree_keeps_in_fields_of_the_group():
    table = otree_by_app(FIRST)
    seeds = table["subsession.round_number"] + table["group.id_in_subsession"]
    demand, accept, first = 2 + seeds, seeds % 2, table["player.id_in_group"] == 1
    table = table.assign(**{"group.demand": demand, "group.accept": accept})
    table["player.payoff"] = accept * demand.where(first, 10 - demand)
    with pytest.raises(lg.InputError, match="a field of the whole group"):
        lg.fit(table, choice="demand")
    choice = {"proposer": "demand", "responder": "accept"}
    fits = lg.fit(
        table, "ultimatum", choice=choice, observation={"responder": "demand"}, models="random"
    )
    replies = fits.predictions("random", "responder")
    assert sorted(replies.observation) == sorted(demand[~first])
    assert (replies.choice == replies.observation % 2).all()


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number, part in CLEAN.groupby("session"):
        write(tmp_path / f"{number}.xls", ztree(part))
    command = "fit 0.xls 1.xls --choice Bid --sheet 2 --models random+rps --by file --folds 0"
    with pytest.raises(SystemExit, match="no column 'file'"):
        main(command.split())
    command = command.replace("file", "Arm") + " --initial first-round --starts 1"
    main([*command.split(), "--latex", "--posteriors", "types.csv"])
    printed = capsys.readouterr()
    assert printed.out.startswith(r"\begin{tabular}")
    assert r"type2\_log\_odds\_1" in printed.out
    assert "z-Tree" in printed.err
    types = pd.read_csv("types.csv")
    assert len(types) == 8
    assert (types.p_type1 + types.p_type2).tolist() == pytest.approx([1] * 8)
