"""How much concentration a lesson calls for: what restores a margin of 1, and no more than its cap."""

from heapq import nlargest

RIVALS = 5
# A lesson this close to the full margin is known already. Halves the population at no cost in accuracy.
SLACK = 0.2


def interest_dose(response: float, wanted: bool, overshoot: float, cap: float) -> float:
    """Positive for Later, negative for wanted."""
    side = -1 if wanted else 1
    return side * min(max(1 - side * response, 0) * overshoot, cap)


def is_needed(interest: list[float], topics: dict[str, float], overshoot: float, cap: float) -> bool:
    """Whether these doses are worth a cell. A weak lesson's are once they reach its cap."""
    topic_lack = 2 * max(topics.values(), default=0)  # the topic gains half, and its rivals lose half
    return max(overshoot * topic_lack, *map(abs, interest)) >= min(SLACK * overshoot, cap)


def topic_doses(responses: dict[str, float], topic: str, cap: float) -> dict[str, float]:
    """The nearest rivals are pushed down to one level, and the topic gains what they lose."""
    lacks: dict[str, float] = {}
    gain = 0.0
    for rival in nlargest(RIVALS, filter(topic.__ne__, responses), key=responses.__getitem__):
        lack = 1 - responses[topic] + responses[rival]
        if lack <= gain:
            break
        lacks[rival] = lack
        gain = sum(lacks.values()) / (len(lacks) + 1)
    if not lacks:
        return {}
    scale = min(1, cap / gain)
    return {topic: scale * gain} | {rival: scale * (gain - lack) for rival, lack in lacks.items()}
