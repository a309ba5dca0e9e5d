"""Notice when the engine suddenly moves far more than usual.

It goes by the share of new mail, not the amount, so a busy day or a week's backlog does not trip it.
"""

from collections import deque
from collections.abc import Sequence

from mailimmune.durations import DAY

WINDOW = 100
MEMORY = 2000  # decisions that say what is usual
_LEAST_SHARE = 0.9
_FALL = 5  # the share that stays in the inbox must also have fallen this many times


class Brake:
    def __init__(self, earlier: Sequence[tuple[float, bool]]) -> None:
        """`earlier` says when each message was decided and whether for a move, the oldest first."""
        self._window = deque(earlier[-WINDOW:])
        self._usual = [moved for _, moved in earlier[:-WINDOW]]

    def trips(self, now: float, moves: bool) -> str | None:
        """Count one more decision, and say why sorting must stop, if it must."""
        self._window.append((now, moves))
        if len(self._window) > WINDOW:
            self._usual.append(self._window.popleft()[1])
        if not moves or len(self._usual) < WINDOW or now - self._window[0][0] > DAY:
            return None
        share = sum(moved for _, moved in self._window) / WINDOW
        usual = sum(self._usual) / len(self._usual)
        if share < _LEAST_SHARE or (1 - share) * _FALL >= 1 - usual or usual >= _LEAST_SHARE:
            return None
        return f"it was moving {share:.0%} of new mail, where {usual:.0%} is usual"
