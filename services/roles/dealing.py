"""Sharing boards among workers, and cameras among ingests."""

from collections.abc import Callable, Mapping


def deal(
    weights: Mapping[int, int],
    held: Mapping[int, str | None],
    capacities: Mapping[str, int],
    is_busy: Callable[[int], bool],
    tolerance: float,
) -> dict[int, str]:
    """Who is to have each item. It stays where it is `held`, if it can, unless a move makes the shares more even.

    A busy item moves only from one whose share is over `tolerance` times the mean.
    """
    if not capacities:
        return {}
    dealt = {item: holder for item in weights if (holder := held.get(item)) and holder in capacities}
    loads = dict.fromkeys(capacities, 0)
    for item, holder in dealt.items():
        loads[holder] += weights[item]

    def share(holder: str, more: int = 0) -> float:
        return (loads[holder] + more) / capacities[holder]

    def best_for(item: int) -> str:
        return min(capacities, key=lambda holder: (share(holder, weights[item]), holder))

    for item in sorted(weights.keys() - dealt.keys()):
        dealt[item] = holder = best_for(item)
        loads[holder] += weights[item]
    fair = sum(loads.values()) / sum(capacities.values())
    for busy, item in sorted((is_busy(item), item) for item in dealt):
        holder, other = dealt[item], best_for(item)
        if share(other, weights[item]) < share(holder) and (not busy or share(holder) > tolerance * fair):
            dealt[item] = other
            loads[holder] -= weights[item]
            loads[other] += weights[item]
    return dealt
