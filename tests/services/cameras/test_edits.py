"""A table keeps its physical board through every edit of its camera, shown with pictures of two boards."""

import json
from contextlib import closing

from boardcast.broadcast.tournament.repository import DocumentEdit, StoredJournalEntry, UndoData
from boardcast.services.cameras.manager import NOT_RECONNECTED
from boardcast.services.storage.document_store import SqliteDocumentStore
from boardcast.services.storage.event_store import EventStore
from boardcast.stream.sources.webrtc.source import NOT_CONNECTED

from tests.support.phones import add_phone, cameras_of
from tests.support.server import eventually, ok
from tests.support.two_boards import (
    RIGHT_CORNERS,
    assert_undisturbed,
    board_reports,
    edit,
    edit_tables_in_mid_game,
    picture,
    play,
    sending,
    sides,
    undo,
    until_sides,
)

LEFT_PLACE = [[0.075, 0.245], [0.325, 0.135], [0.4225, 0.73], [0.1075, 0.925]]


def test_a_game_goes_on_through_edits_a_restart_and_a_new_code(venue):
    edit_tables_in_mid_game(venue)
    with venue.down():
        pass
    assert cameras_of(venue)[0]["problem"] == NOT_RECONNECTED
    new_code = edit(venue, new_key=True)
    assert cameras_of(venue)[0]["problem"] == NOT_CONNECTED
    undo(venue, new_code)
    assert cameras_of(venue)[0]["problem"] == NOT_RECONNECTED
    edit(venue, new_key=True)
    with sending(venue, 3, 2) as sender:
        until_sides(venue, {5: "right"})
        play(venue, sender, 3, 3, {5: 3})
    assert board_reports(venue)[5]["by_hand"]
    assert_undisturbed(venue, 5, 3)


def test_a_covered_board_is_not_mistaken_for_that_of_a_table_that_was_taken_out(venue):
    add_phone(venue, 4, 5)
    with sending(venue, 0, 0):
        until_sides(venue, {4: "left", 5: "right"})
        edit(venue, boards=[5])
        cameras_of(venue)
    with venue.down():
        pass
    with sending(venue, 0, None) as sender:
        eventually(lambda: "another table's board" in (board_reports(venue)[5]["advice"] or "") or sides(venue)[5])
        assert sides(venue) == {5: None}
        sender.track.picture = picture(0, 0)
        until_sides(venue, {5: "right"})

        corners = ok(venue.staff.put("/api/boards/5/corners", json={"outline": RIGHT_CORNERS})).headers["Journal-Entry"]
        eventually(lambda: board_reports(venue)[5]["by_hand"] and sides(venue)[5])
        undo(venue, corners)
        assert eventually(lambda: sides(venue)[5]) == "right"

        edit(venue, boards=[3, 5])
        until_sides(venue, {3: "left", 5: "right"})


def test_a_new_order_swaps_the_boards_and_dragged_corners_stay_on_theirs(venue):
    add_phone(venue, 4, 5)
    with sending(venue, 0, 0):
        ok(venue.staff.put("/api/boards/5/corners", json={"outline": RIGHT_CORNERS}))
        until_sides(venue, {4: "left", 5: "right"})
        preview = ok(venue.staff.get("/api/cameras/1/preview", params={"boards": [5, 4]}))
        assert preview["tables"] == [{"board": 5, "origin": 4}, {"board": 4, "origin": 5}]
        swap = edit(venue, boards=[5, 4])
        until_sides(venue, {5: "left", 4: "right"})
        assert [board_reports(venue)[board]["by_hand"] for board in (4, 5)] == [True, False]
        undo(venue, swap)
        until_sides(venue, {4: "left", 5: "right"})
        undo(venue, ok(venue.staff.delete("/api/cameras/1")).headers["Journal-Entry"])
    assert [board_reports(venue)[board]["by_hand"] for board in (4, 5)] == [False, True]


def test_places_and_corners_stored_by_table_number_still_apply(venue):
    """The documents are as version 0.1 wrote them. Table 4's corners were dragged onto the right-hand board."""
    view = "1 [4, 5]"
    documents = [
        ("camera", {"id": 1, "type": "phone", "boards": [4, 5], "address": "", "key": "k" * 22}),
        ("place", {"id": 4, "view": view, "outline": RIGHT_CORNERS, "by_hand": RIGHT_CORNERS}),
        ("place", {"id": 5, "view": view, "outline": LEFT_PLACE, "by_hand": None}),
        ("corners", {"id": 5, "view": "1 [5]", "outline": RIGHT_CORNERS}),  # Of an earlier list, so void.
        ("corners", {"id": 4, "view": view, "outline": RIGHT_CORNERS}),
    ]
    edits = [DocumentEdit(kind=kind, id=body["id"], before=None, after=json.dumps(body)) for kind, body in documents]
    with venue.down(), closing(EventStore(venue.data)) as store:
        entry = SqliteDocumentStore(store.database).write(
            edits, StoredJournalEntry(time=0, who="Organiser", text="Corners", undo=UndoData(edits=edits[-1:]))
        )
    assert cameras_of(venue)[0]["problem"] == NOT_RECONNECTED
    with sending(venue, 0, 0):
        until_sides(venue, {4: "right", 5: "left"})
        assert [board_reports(venue)[board]["by_hand"] for board in (4, 5)] == [True, False]
        edit(venue, boards=[4])
        assert (sides(venue), board_reports(venue)[4]["by_hand"]) == ({4: "right"}, True)  # At once: it is not let go.
        undo(venue, entry)
        assert not board_reports(venue)[4]["by_hand"]
        assert eventually(lambda: sides(venue)[4]) == "right"
