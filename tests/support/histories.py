"""Seeded logs of one board, with every kind of event in them."""

import random

import chess
from boardcast.game.events import (
    Assessed,
    GameStarted,
    MovePlayed,
    Noticed,
    Revised,
    Settled,
    Signed,
    StatusChanged,
    apply,
)
from boardcast.game.record import Notice, Ply

STARTS = [chess.STARTING_FEN] * 3 + ["4k3/pppp4/8/8/8/8/4PPPP/R3K3 b Q - 0 30"]


def _ply(chance, fen, now):
    board = chess.Board(fen)
    if not (moves := list(board.legal_moves)):
        return Ply(kind="position", fen=STARTS[-1], entered=True)
    san = board.san_and_push(move := chance.choice(moves))
    if chance.random() < 0.06:
        return Ply(kind=chance.choice(["gap", "position"]), fen=board.fen(), time=now)
    timed = chance.random() < 0.8
    return Ply(
        kind="illegal" if chance.random() < 0.04 else "move",
        uci=move.uci(),
        san=san,
        fen=board.fen(),
        time=now if timed else None,
        elapsed=round(chance.uniform(0, 9), 2) if timed else None,
        clock=chance.uniform(0, 5000) if chance.random() < 0.2 else None,
        doubt="a {hand} hid it" if chance.random() < 0.1 else None,
    )


def _event(chance, record, now):
    game, count = record.game, len(record.plies)
    kind = chance.choices(["move", "revise", "assess", "settle", "notice", "status", "sign"], [12, 2, 2, 3, 1, 1, 1])[0]
    if kind == "revise":
        index = max(count - chance.randint(0, 3), 0)
        plies = (_ply(chance, record.fen_before(index), now),)[: chance.randint(0, 1)]
        return Revised(game=game, index=index, plies=plies, start_fen=record.start_fen)
    if kind == "assess" and count:
        return Assessed(game=game, index=chance.randrange(count), confidence=0.5, doubt=chance.choice([None, "dim"]))
    if kind == "settle":
        return Settled(game=game, count=count)
    if kind == "notice":
        notice = Notice(ply=chance.randint(0, count + 1), text="the board\nwas nudged", doubt=chance.random() < 0.5)
        return Noticed(game=game, notice=notice)
    if kind == "status":
        status, result = chance.choice([("playing", "*"), ("needs_attention", "*"), ("finished", "1-0")])
        return StatusChanged(game=game, status=status, result=result, reason=chance.choice(["", "so it stands"]))
    if kind == "sign":
        return Signed(game=game, signed=not record.signed)
    return MovePlayed(game=game, index=count, ply=_ply(chance, record.fen, now))


def history(seed, length=60):
    """Each event, with its game afterwards. Now and then a game begins, or the one before is corrected."""
    chance, games = random.Random(seed), []
    for step in range(length):
        if not games or chance.random() < 0.03:
            games.append(None)
            number, event = len(games), GameStarted(game=len(games), start_fen=chance.choice(STARTS))
        else:
            number = max(len(games) - (chance.random() < 0.05), 1)
            event = _event(chance, games[number - 1], 5.0 * step)
        games[number - 1] = apply(games[number - 1], event)
        yield event, games[number - 1]
