"""What a check finds."""

from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["ok", "warn", "fail", "skip"]


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    text: str
    remedy: str | None = None
    figures: dict[str, object] = field(default_factory=dict)
    """What the text says, for programs."""

    def line(self) -> str:
        said = f"{self.text.rstrip('.')}. {self.remedy}" if self.remedy else self.text
        printable = "".join(letter if letter.isprintable() else " " for letter in said)  # Servers write some of it.
        return f"{self.verdict.upper():<4}  {self.check:<7}  {printable}"
