import learngames as lg

GAMES = {"beer-quiche-noisy": lg.SenderReceiver.beer_quiche(noise=0.2)}
