import random

import pytest
from boardcast.broadcast.schemas.documents import Pairing, Tournament
from boardcast.broadcast.tournament.document_cache import DocumentCache
from boardcast.broadcast.tournament.game_headers import GameHeaders, pairings_by_round


def stored(document):
    return document.kind, document.id, document.model_dump_json()


@pytest.mark.parametrize("seed", range(3))
def test_the_documents_and_an_index_follow_any_additions_changes_and_drops(seed):
    rng = random.Random(seed)
    documents = DocumentCache([])
    index = pairings_by_round(documents)
    expected = {}
    for _ in range(100):
        changes = {}
        for number in rng.sample(range(1, 15), 3):
            pairing = Pairing(id=number, round=rng.choice([None, 1, 2]), board=rng.randint(1, 5))
            changes[number] = rng.choice([pairing, pairing, None])
        documents.update_documents(stored(new) if new else ("pairing", number, None) for number, new in changes.items())
        expected |= changes

        pairings = [pairing for _, pairing in sorted(expected.items()) if pairing]
        assert documents.all(Pairing) == pairings
        for round_id in (1, 2):
            in_round = [pairing for pairing in pairings if pairing.round == round_id]
            assert list(index.get(round_id)) == sorted(in_round, key=lambda pairing: pairing.board)


def test_a_change_does_not_look_at_the_pairings_of_other_rounds_and_boards(monkeypatch):
    pairings = [Pairing(id=number, round=number, board=number, game=1) for number in range(1, 50)]
    documents = DocumentCache(map(stored, [Tournament(id=1), *pairings]))
    headers = GameHeaders(documents)
    looked_at = set()

    def note(pairing, name):
        looked_at.add(object.__getattribute__(pairing, "__dict__").get("id"))
        return object.__getattribute__(pairing, name)

    changes = [stored(Tournament(id=1, delay_minutes=15)), stored(Pairing(id=7, round=7, board=7, game=2))]
    monkeypatch.setattr(Pairing, "__getattribute__", note)
    documents.update_documents(changes)
    assert looked_at - {None} == {7}
    assert (headers.pairing(7, 1), headers.pairing(7, 2).id) == (None, 7)
