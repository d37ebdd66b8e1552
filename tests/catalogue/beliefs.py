import learngames as lg

RULES = {
    "ewa": lg.EWA(cumulation=0.2, precision=3),
    "fictitious-play": lg.FictitiousPlay(discount=0.9, prior_weight=0, tremble=0.2),
}
