"""Teaching the reader's later layers a club's set, and judging whether it helped."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....game.errors import BoardcastError
from ..networks.vision import ReaderNetwork
from ..scenes import UNKNOWN
from .lessons import Example, Lessons, as_they_are, of_other_sets, with_variants

log = logging.getLogger(__name__)

LEAST_POSITIONS = 8
HELD_OUT = 0.2
"""The end of each recording is never learnt from. Pictures held out at random would have near twins that are."""
MOST_HELD_OUT = 100
VARIANTS, LEAST_LESSONS, MOST_LESSONS = 4, 160, 600
REHEARSED, CHECKED = 96, 32
"""Rendered boards of other sets, to train on and to measure forgetting on."""
CLUB_BATCH, REHEARSAL_BATCH = 4, 2
RATE, WARM_UP_STEPS = 3e-4, 10
BLENDS = (1.0, 0.7, 0.4)
"""Shares of the change to try, in turn, until one forgets little enough."""
MOST_FORGETTING, FORGETTING_SLACK = 1.15, 3


@dataclass(frozen=True)
class Comparison:
    """How many of some squares are misread."""

    squares: int
    before: int
    after: int

    def __str__(self) -> str:
        return f"{self.before} of {self.squares} squares wrong before, {self.after} after"


@dataclass(frozen=True)
class Outcome:
    reader: ReaderNetwork
    club: Comparison
    others: Comparison | None
    """None where other sets cannot be rendered."""

    @property
    def forgot(self) -> bool:
        return self.others is not None and self.others.after > self.others.before * MOST_FORGETTING + FORGETTING_SLACK

    @property
    def better(self) -> bool:
        return self.club.after < self.club.before and not self.forgot


def tune(former: ReaderNetwork, games: Sequence[Sequence[Example]], *, effort: float = 1.0, seed: int = 0) -> Outcome:
    """`games` holds each recording's examples in order. `former` is left as it is."""
    if (count := sum(map(len, games))) < LEAST_POSITIONS:
        raise BoardcastError(f"only {count} positions could be labelled, and learning needs {LEAST_POSITIONS}")
    torch.manual_seed(seed)
    learnt, held = _split(games)
    log.info("Learning from %d pictures; %d more are held out", len(learnt), len(held))
    wanted = int(np.clip(VARIANTS * len(learnt), LEAST_LESSONS, MOST_LESSONS) * effort)
    lessons, exam = with_variants(former, learnt, wanted), as_they_are(former, held)
    rehearsal, other_exam = _other_sets(former, effort, seed)
    trained, outcomes = _trained(former, lessons, rehearsal), list[Outcome]()
    for share in BLENDS:
        reader = _blended(former, trained, share)
        outcomes.append(Outcome(reader, _compare(reader, exam), other_exam and _compare(reader, other_exam)))
        if not outcomes[-1].forgot:
            break
    return outcomes[-1]


def _split(games: Sequence[Sequence[Example]]) -> tuple[list[Example], list[Example]]:
    cuts = [(game, round(len(game) * (1 - HELD_OUT))) for game in games]
    learnt = [example for game, cut in cuts for example in game[:cut]]
    held = [example for game, cut in cuts for example in game[cut:]] or [learnt.pop()]
    shuffled = [learnt[index] for index in torch.randperm(len(learnt)).tolist()]
    return shuffled, held[:: -(-len(held) // MOST_HELD_OUT)]


def _other_sets(reader: ReaderNetwork, effort: float, seed: int) -> tuple[Lessons, Lessons] | tuple[None, None]:
    try:
        rehearsed, checked = (max(1, int(count * effort)) for count in (REHEARSED, CHECKED))
        return of_other_sets(reader, rehearsed, 2 * seed), of_other_sets(reader, checked, 2 * seed + 1)
    except BoardcastError as error:
        log.warning("Other sets cannot be rehearsed (%s): use the result on these boards only", error)
        return None, None


def _trained(former: ReaderNetwork, lessons: Lessons, rehearsal: Lessons | None) -> ReaderNetwork:
    """Batch statistics and the squares' place embedding stay as they were, like the trunk."""
    reader = copy.deepcopy(former).eval()
    parameters = [
        parameter for part in (reader.reach, reader.squares, reader.compare) for parameter in part.parameters()
    ]
    optimiser, weights, steps = torch.optim.Adam(parameters), _novelty(lessons.classes), len(lessons.looks)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
        chosen = torch.randint(steps, (CLUB_BATCH,))
        looks, earlier, classes = (part[chosen] for part in lessons)
        loss = _loss(reader.interpret(looks.float())[0], earlier, classes, weights[chosen])
        if rehearsal:
            chosen = torch.randint(len(rehearsal.looks), (REHEARSAL_BATCH,))
            looks, earlier, classes = (part[chosen] for part in rehearsal)
            as_before = _loss(reader.interpret(looks.float())[0], earlier, torch.full_like(classes, UNKNOWN), 1.0)
            loss = loss + as_before * REHEARSAL_BATCH / CLUB_BATCH
        reader.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
    return reader


def _novelty(classes: Tensor) -> Tensor:
    """A rook that stands in its corner all game is one lesson, not forty: the reader must not learn it by heart."""
    pairs = torch.arange(64) * 14 + classes - UNKNOWN
    weights = pairs.flatten().bincount()[pairs] ** -0.5
    return weights / weights.mean()


def _loss(squares: Tensor, earlier: Tensor, classes: Tensor, weights: Tensor | float) -> Tensor:
    """Labelled squares are learnt. All else, hands and offsets included, is to be answered as it was before."""
    labels = functional.one_hot(classes.clamp(min=0), 13) * 0.99 + 0.01 / 13
    targets = torch.where(classes[..., None] == UNKNOWN, earlier[..., :13].softmax(-1), labels)
    return (
        -((targets * squares[..., :13].log_softmax(-1)).sum(-1) * weights).mean()
        + 0.5 * functional.binary_cross_entropy_with_logits(squares[..., 13], earlier[..., 13].sigmoid())
        + functional.smooth_l1_loss(squares[..., 14:], earlier[..., 14:], beta=0.03)
    )


def _blended(former: ReaderNetwork, trained: ReaderNetwork, share: float) -> ReaderNetwork:
    """Rounded as it will be stored, so that what is measured is what is kept."""
    reader = copy.deepcopy(former)
    for weight, target in zip(reader.weights().values(), trained.weights().values(), strict=True):
        weight.copy_(weight.lerp(target, share).half())
    return reader


@torch.no_grad()
def _compare(reader: ReaderNetwork, exam: Lessons) -> Comparison:
    known = exam.classes != UNKNOWN
    latest = torch.cat([reader.interpret(looks.float())[0] for looks in exam.looks.split(16)])
    before, after = (
        ((squares[..., :13].argmax(-1) != exam.classes) & known).sum() for squares in (exam.former, latest)
    )
    return Comparison(int(known.sum()), int(before), int(after))
