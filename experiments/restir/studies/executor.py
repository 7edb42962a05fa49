"""Where a study's tasks run."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from .._progress import Progress
from .workbench import Workbench


class Executor(Protocol):
    @property
    def rendering_seconds(self) -> float:
        """Spent in the renderer so far, summed over workers."""

    def hardware(self) -> dict[str, Any]:
        """What every timed task runs on."""

    def map[Result](
        self, label: str, work: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], *, timed: bool
    ) -> Iterator[Result]:
        """Yields `work(workbench, *task)` for each task, in order. Nothing else runs beside a `timed` task."""


class LocalExecutor:
    """In this process, one task after another."""

    def __init__(self, workbench: Workbench, progress: Progress) -> None:
        self._workbench, self._progress = workbench, progress

    @property
    def rendering_seconds(self) -> float:
        return self._workbench.rendering_seconds

    def hardware(self) -> dict[str, Any]:
        return self._workbench.hardware()

    def map[Result](
        self, label: str, work: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], *, timed: bool
    ) -> Iterator[Result]:
        for done, task in enumerate(tasks):

            def report(_task: str, share: float, done: int = done) -> None:
                self._progress(label, (done + share) / len(tasks))

            report(label, 0)
            self._workbench.report = report
            yield work(self._workbench, *task)
