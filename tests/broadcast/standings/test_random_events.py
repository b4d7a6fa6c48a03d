"""Any event, however odd, gets a table and a TRF file that says the same."""

import random
from typing import get_args

import trf as other_parser
from boardcast.broadcast.pairings.results import read_results
from boardcast.broadcast.schemas.documents import TieBreak, Tournament
from boardcast.broadcast.schemas.messages import EventView, Person
from boardcast.broadcast.schemas.standings import RoundGame, StandingsRound
from boardcast.broadcast.standings.crosstable import Crosstable
from boardcast.broadcast.standings.table import standings_of
from boardcast.broadcast.standings.trf_writer import write_trf

GAMES = [("1-0", "game"), ("0-1", "game"), ("1/2-1/2", "game"), ("*", "game"), ("0-1", "unrated_game")]
GAMES += [("1-0", "forfeit"), ("0-0", "forfeit")]
BYES = [("1-0", "allocated_bye"), ("1-0", "bye"), ("1/2-1/2", "bye"), ("0-1", "bye")]


def random_games(chance, players):
    waiting = chance.sample(players, chance.randint(0, len(players)))
    while waiting:
        white = waiting.pop()
        black = waiting.pop() if waiting and chance.random() < 0.8 else None
        result, kind = chance.choice(GAMES if black else BYES)
        yield RoundGame(board=None, white=white, black=black, result=result, type=kind)


def test_ranks_follow_points_and_both_parsers_read_every_game_back():
    chance = random.Random(0)
    for _ in range(80):
        players = chance.sample(range(2, 500), chance.randint(2, 9))
        opening = RoundGame(board=1, white=players[0], black=players[1], result="1-0", type="game")
        games = [[opening], *(list(random_games(chance, players)) for _ in range(chance.randint(0, 5)))]
        rounds = [StandingsRound(number=n, has_begun=True, is_over=True, games=each) for n, each in enumerate(games, 1)]
        codes = chance.sample(get_args(TieBreak), 4)
        tournament = Tournament(id=1, name="Zürich\u2028001 Open", round_robin=chance.random() < 0.5, tie_breaks=codes)
        people = {player: Person(name=f"{player} Žofia 李" + "x" * chance.choice([0, 40])) for player in players}
        crosstable = Crosstable(tournament, EventView.model_construct(), rounds, people, {players[0]: 77})

        table = standings_of(crosstable).players
        assert [row.points for row in table] == sorted((row.points for row in table), reverse=True)
        text = write_trf(crosstable, {})
        parsed = {
            int(player.name.split()[0]): (player.points, player.rank) for player in other_parser.loads(text).players
        }
        assert parsed == {row.id: (row.points, row.rank) for row in table}

        file = read_results(text.encode())
        ids = [int(entrant.name.split()[0]) for entrant in file.entrants] + [None]
        read = {
            (one.round, ids[one.white], ids[-1 if one.black is None else one.black], one.result, one.type)
            for one in file.results
        }
        assert read >= {(n, g.white, g.black, g.result, g.type) for n, each in enumerate(games, 1) for g in each}
