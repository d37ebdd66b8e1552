"""What the default `check_every=100` changes, against the authors' test in every period."""

import pandas as pd

import learngames as lg

SETTINGS = {
    "bias 0": (0.0, lg.SoftmaxQ()),
    "bias 0.1": (0.1, lg.SoftmaxQ()),
    "bias 0.3": (0.3, lg.SoftmaxQ()),
    "bias 0.45": (0.45, lg.SoftmaxQ()),
    "bias 0.1, learning rate 0.4": (0.1, lg.SoftmaxQ(learning_rate=0.4)),
    "bias 0.2, the slides' schedule": (0.2, lg.SoftmaxQ(temperature=1, decay=5e-5)),
}


def differences(bias: float, rule: lg.Rule) -> dict[str, float]:
    rarely, always = (
        lg.simulate(lg.CheapTalk(bias=bias), rule, runs=128, check_every=every).table
        for every in (100, 1)
    )
    return {
        "same is_nash": (rarely.is_nash == always.is_nash).mean(),
        "change in information": (rarely.mutual_information - always.mutual_information).mean(),
        "ratio of periods": rarely.periods.mean() / always.periods.mean(),
    }


if __name__ == "__main__":
    print(pd.DataFrame({name: differences(*each) for name, each in SETTINGS.items()}).T.to_string())
