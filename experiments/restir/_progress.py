"""Progress, on standard error or in a notebook's cell."""

import contextlib
import html
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import _restir

type Progress = Callable[[str, float], None]


class _NotebookBar:
    """Appears only once the work has taken a moment, and leaves nothing behind."""

    def __init__(self) -> None:
        self._handle: Any = None
        self._due = time.monotonic() + 0.3

    def update(self, label: str, share: float) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + 0.2
        bar = {"text/html": f'<progress value="{share:.3f}"></progress> {html.escape(label)}'}
        if self._handle is None:
            self._handle = sys.modules["IPython.display"].display(bar, raw=True, display_id=True)
        else:
            self._handle.update(bar, raw=True)

    def clear(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/plain": ""}, raw=True)


@contextlib.contextmanager
def progress_bar(quiet: bool) -> Iterator[Progress]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    bar = _NotebookBar() if hasattr(shell, "kernel") else _restir.ProgressBar()
    try:
        yield (lambda _label, _share: None) if quiet else bar.update
    finally:
        bar.clear()
