"""The words that head a game in a page or a list, from its PGN tags."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from ...game.openings import opening_of
from ...game.record import Record

RESULT_TEXTS = {"1-0": "1\u20130", "0-1": "0\u20131", "1/2-1/2": "½\u2013½", "0-0": "0\u20130", "*": "No result"}


@dataclass(frozen=True)
class GameHeading:
    """Who played, where and when. What is not known is empty."""

    white: str
    black: str
    white_rating: int | None
    black_rating: int | None
    result: str
    event: str
    round: str
    date: str
    """As much of `2031-04-17` as is known."""
    opening: str

    @classmethod
    def of(cls, record: Record, tags: Mapping[str, str], round_number: str | None = None) -> Self:
        """Take the round from the tags, unless `round_number` gives it or is empty."""
        opening = opening_of(record)
        opening_name = "" if opening is None else f"{opening.eco} {opening.name}"
        return cls(
            white=f"{tags.get('WhiteTitle', '')} {tags.get('White', 'White')}".strip(),
            black=f"{tags.get('BlackTitle', '')} {tags.get('Black', 'Black')}".strip(),
            white_rating=rating_tag(tags, "White"),
            black_rating=rating_tag(tags, "Black"),
            result=RESULT_TEXTS[record.result],
            event=tags.get("Event", ""),
            round=tags.get("Round", "").strip("-") if round_number is None else round_number,
            date=tags.get("Date", "").partition("?")[0].strip(".").replace(".", "-"),
            opening="Chess960" if record.chess960 else opening_name,
        )

    @property
    def title(self) -> str:
        return f"{self.white} \u2013 {self.black}"

    @property
    def occasion(self) -> str:
        """The event and the round."""
        parts = (self.event, f"Round {self.round}" if self.round else "")
        return " · ".join(part for part in parts if part)


def rating_tag(tags: Mapping[str, str], side: str) -> int | None:
    """Return the rating of "White" or "Black", if the tags have one."""
    text = tags.get(f"{side}Elo", "").strip()
    if not re.fullmatch(r"[0-9]{1,4}", text) or int(text) == 0:
        return None
    return int(text)
