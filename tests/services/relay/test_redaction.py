"""The redactor looks only at what a change may affect, and must end up where a look at everything does."""

import asyncio
import random
from contextlib import ExitStack

import pytest
from boardcast.broadcast.replication.redaction import DocumentRedactor
from boardcast.broadcast.replication.replay import LogHistory
from boardcast.broadcast.schemas.documents import ImportedResult, Pairing, Player, Round, Seat, Tournament

from tests.services.relay.test_replica import MainServer, clock  # noqa: F401
from tests.support.games import events_of


def random_document(rng, main):
    def seat():
        return Seat(player=rng.randint(1, 12), rating=1500, start_number=3)

    number = rng.randint(1, 6)
    event = rng.randint(1, 2)
    # Each pairing has a game number of its own, so that no game has two.
    game = rng.choice([None, number, number])
    pairing = Pairing(id=number, round=rng.choice([None, 1, 2]), board=1, game=game, white=seat(), black=seat())
    result = {"round": 1, "white": seat(), "black": seat(), "result": "1-0", "type": "game"}
    settings = {"short_names": rng.random() < 0.5, "delay_minutes": rng.choice([0, 1, 60])}
    return rng.choice(
        [
            pairing,
            pairing.model_copy(update={"late": True}),
            Player(id=rng.randint(1, 12), name="Anna Smith", alias=rng.choice(["", "", "Junior"])),
            Round(id=rng.randint(1, 2), tournament=event, number=1, state=rng.choice(["draft", "armed"])),
            ImportedResult(id=rng.randint(1, 2), tournament=event, imported=main.repository.now(), **result),
            Tournament(id=event, opened=1.8e9 + 5000 * (event - 1), **settings),
        ]
    )


@pytest.mark.parametrize("seed", range(5))
def test_after_any_changes_a_replica_has_what_a_new_redactor_would_give(tmp_path, clock, seed):  # noqa: F811
    rng = random.Random(seed)

    async def scenario(main):
        main.store.database._writer.execute("PRAGMA synchronous = OFF")
        repository = main.repository
        await repository.save_without_journal(Player(id=number, name="Anna Smith") for number in range(1, 13))
        redactor = DocumentRedactor(main.view, LogHistory(main.view))
        replica = {}
        for step in range(120):
            clock[0] += rng.choice([1, 30, 600])
            if step % 15 == 0:
                main.play(1, *events_of("e4", step // 15 + 1))
            main.release()
            document = random_document(rng, main)
            if rng.random() < 0.15 and (document.kind, document.id) != ("tournament", 1):
                await repository.save_without_journal(drop=[document])
            else:
                await repository.save_without_journal([document])

            redactor._last_version = None  # The change may have been none, while time has passed.
            replica |= {(kind, number): text for kind, number, text in redactor.changes()}
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(repository, "_version_watchers", [])  # So that the new redactors do not pile up.
                whole = DocumentRedactor(main.view, LogHistory(main.view)).changes()
            assert {key: text for key, text in replica.items() if text} == {(k, n): text for k, n, text in whole}

    with ExitStack() as stack:
        asyncio.run(scenario(MainServer(tmp_path, stack)))
