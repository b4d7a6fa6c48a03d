import pytest
from boardcast.broadcast.schemas.dates import parse_date
from boardcast.game.errors import BoardcastError


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-14", " 2024.3.14", "2024/03/14", "20240314"),
        *("14.03.2024", "14/3/2024", "3/14/2024", "14 March 2024", "mar 14th, 2024", "14-Mar-2024"),
    ],
)
def test_a_day_is_read_however_it_is_spelt(text):
    assert parse_date(text) == "2024.03.14"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1858.??.??", "1858.??.??"),
        ("2024", "2024.??.??"),
        ("2024-3", "2024.03.??"),
        ("2024.03.00", "2024.03.??"),
        ("????.??.??", ""),
        ("", ""),
        ("01.02.2024", "2024.02.01"),
    ],
)
def test_what_is_unknown_stays_unknown(text, expected):
    assert parse_date(text) == expected


@pytest.mark.parametrize("text", ["01/02/2024", "2023-02-29", "yesterday", "14.03.24", "2024111", "0000"])
def test_what_is_not_one_date_is_refused(text):
    with pytest.raises(BoardcastError, match="write it as year-month-day"):
        parse_date(text)
