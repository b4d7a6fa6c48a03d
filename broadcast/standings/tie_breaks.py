"""Tie-breaks by FIDE's regulations C.07 of March 2026. The library Gacrux works them out."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

from gacrux.tiebreak import tiebreak

from ..schemas.documents import TieBreak, Tournament
from ..schemas.standings import RoundGame, StandingsRound

NAMES: dict[TieBreak, str] = {
    "BH/C1": "Buchholz cut 1",
    "BH/C2": "Buchholz cut 2",
    "BH/M1": "Median Buchholz",
    "BH": "Buchholz",
    "SB": "Sonneborn-Berger",
    "DE": "Direct encounter",
    "WIN": "Wins, unplayed ones included",
    "WON": "Games won over the board",
    "BPG": "Games with Black",
    "BWG": "Wins with Black",
    "PS": "Progressive score",
    "KS": "Koya",
}
USUAL_FOR_SWISS: tuple[TieBreak, ...] = ("BH/C1", "BH", "SB")
USUAL_FOR_ROUND_ROBIN: tuple[TieBreak, ...] = ("DE", "WIN", "SB", "KS")

# Gacrux takes its input in the Chess-JSON format. These are its letters for a result, and what each is worth.
_SCORING = {"W": Decimal(1), "D": Decimal("0.5"), "L": Decimal(0), "Z": Decimal(0), "P": "W"}
_PLAYED_LETTERS = {1.0: "W", 0.5: "D", 0.0: "L"}
_UNPLAYED_LETTERS = {1.0: "W", 0.5: "D", 0.0: "Z"}


def tie_breaks_of(tournament: Tournament) -> tuple[TieBreak, ...]:
    if tournament.tie_breaks:
        return tuple(dict.fromkeys(tournament.tie_breaks))
    return USUAL_FOR_ROUND_ROBIN if tournament.round_robin else USUAL_FOR_SWISS


def tie_break_values(
    tournament: Tournament, players: Collection[int], rounds: Sequence[StandingsRound]
) -> dict[int, tuple[float, ...]]:
    """Each player's tie-breaks after these rounds.

    More is better, except for direct encounter. That is a place among the tied players, or 0 if it decides nothing.
    """
    codes = tie_breaks_of(tournament)
    if not rounds or not players:
        return dict.fromkeys(players, (0.0,) * len(codes))

    cids = {player: cid for cid, player in enumerate(players, 1)}  # Gacrux's competitors count from 1.
    games = [_gacrux_game(game, number, cids) for number, round_ in enumerate(rounds, 1) for game in round_.games]
    event = {
        "tournamentType": "",
        "numRounds": len(rounds),
        "scoreSystem": {"game": _SCORING},
        "competitors": [{"cid": cid, "random": cid} for cid in cids.values()],
        "gameList": games,
    }
    options = {
        "tiebreak": ["PTS", *codes],
        "check": False,
        "swiss": not tournament.round_robin,
        "pre_determined": tournament.round_robin,
    }
    ranked = tiebreak(event, len(rounds), options).compute_tiebreaks(event, options)
    values = {row["cid"]: tuple(map(float, row["tiebreakScore"][1:])) for row in ranked["competitors"]}
    return {player: values[cid] for player, cid in cids.items()}


def _gacrux_game(game: RoundGame, round_number: int, cids: Mapping[int, int]) -> dict[str, Any]:
    """A game whose result is missing counts as played, with no points. One with no known opponent is a bye."""
    is_played = len(game.players) == 2 and game.type != "forfeit"
    letters = _PLAYED_LETTERS if is_played else _UNPLAYED_LETTERS
    sides = [{"cid": cids[player], "result": letters[game.points_of(player)]} for player in game.players]
    if game.type == "allocated_bye":
        return {"round": round_number, "played": True, "white": {**sides[0], "result": "P"}, "black": None}
    return {"round": round_number, "played": is_played, "white": sides[0], "black": sides[1] if sides[1:] else None}
