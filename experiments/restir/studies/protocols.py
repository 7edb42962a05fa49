"""How a study shares out time or samples."""

from dataclasses import dataclass
from typing import NamedTuple

from _restir import Value

USUAL_HISTORY = 30
USUAL_POINTS = 4


class Budget(NamedTuple):
    """Of one image: so many frames, or if that is 0 so many seconds."""

    frames: int
    seconds: float

    def times(self, factor: float) -> "Budget":
        return Budget(max(1, round(self.frames * factor)) if self.frames else 0, self.seconds * factor)


@dataclass(frozen=True)
class FrameCost:
    """Seconds for the first frame at a new scene time, and for each further frame at that time."""

    first: float
    further: float

    def frames_in(self, seconds: float) -> int:
        """The count that comes nearest. Rounding down would take up to half of a cheap baseline's time away."""
        return 1 + max(0, round((seconds - self.first) / self.further))


@dataclass(frozen=True)
class Protocol:
    type: str
    seconds: float | None
    """The budget of one image. With neither it nor `spp`, that of a realtime study is the slowest method's frame."""
    spp: int | None
    history: int
    points: int
    """On each convergence curve, the scored one included."""

    @property
    def realtime(self) -> bool:
        """Whether the integrators take their `realtime` presets."""
        return self.type == "realtime" or self.history > 0

    @property
    def calibrates(self) -> bool:
        return self.type == "realtime" and self.spp is None

    @property
    def multiples(self) -> list[float]:
        """Of the budget, at which the last scored frame is looked at. One frame cannot be cut, so realtime goes on."""
        if self.type == "realtime":
            return [2.0**point for point in range(self.points)]
        return [3.0 ** (point + 1 - self.points) for point in range(self.points)]


def read_protocol(protocol: Value) -> Protocol:
    keys = protocol.keys()
    kind = protocol.at("type").choice(["offline", "realtime", "profile"])
    protocol.allow(["type", "spp", "history", *([] if kind == "profile" else ["seconds", "points"])])
    if kind == "offline" and "history" in keys:
        protocol.at("history").fail("the 'offline' protocol has no history")
    if "seconds" in keys and "spp" in keys:
        protocol.fail("give 'seconds' or 'spp', not both")

    def integer(key: str, low: int, high: int, default: int) -> int:
        return protocol.at(key).integer(low, high) if key in keys else default

    spp = integer("spp", 1, 2**24, 1) if "spp" in keys or kind == "profile" else None
    timed = "seconds" in keys or (kind == "offline" and spp is None)
    return Protocol(
        kind,
        protocol.at("seconds").positive() if timed else None,
        spp,
        integer("history", 0, 1_000_000, 0 if kind == "offline" else USUAL_HISTORY),
        integer("points", 1, 8, 1 if kind == "profile" else USUAL_POINTS),
    )
