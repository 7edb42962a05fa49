"""Runs a study's tasks on the workers of a Dask scheduler.

Tasks are placed here and not by the scheduler, which knows neither what hardware a worker has nor which workers share
a machine.
"""

import collections
import contextlib
import socket
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _restir

from .._build import BUILD, digest
from .._jobs import tell
from .._progress import Progress
from .study import Study, StudyText, parse_study
from .workbench import Workbench

POLL_SECONDS = 0.02
CONNECT_SECONDS = 15
MOST_ATTEMPTS = 3
# Results wait in memory until those before them are done.
LOOKAHEAD_PER_WORKER = 3

_workbenches: dict[str, Workbench] = {}
"""In a worker: the study that it last worked on."""


def _on_worker(token: str, text: StudyText, work: Callable[..., Any], *task: object) -> tuple[Any, float]:
    if token not in _workbenches:
        _workbenches.clear()
        _workbenches[token] = Workbench(parse_study(text))
    workbench = _workbenches[token]
    workbench.rendering_seconds = 0
    return work(workbench, *task), workbench.rendering_seconds


def _scene_digest(study: Study) -> str:
    return digest([entry.file_digests for entry in study.scenes])


@dataclass(frozen=True)
class _Worker:
    machine: str
    build: str
    scenes: str
    hardware: dict[str, Any]


def _introduce(workbench: Workbench) -> _Worker:
    return _Worker(socket.gethostname(), BUILD, _scene_digest(workbench.study), workbench.hardware())


class ClusterExecutor:
    def __init__(self, client: Any, study: Study, progress: Progress) -> None:
        self.rendering_seconds = 0.0
        self._client, self._study, self._progress = client, study, progress
        self._token = uuid.uuid4().hex
        self._workers: dict[str, _Worker] = {}
        self._joining: dict[str, Any] = {}
        self._hardware: dict[str, Any] | None = None
        self._told_of_waiting = False

    def hardware(self) -> dict[str, Any]:
        """That which most workers have when it is first asked for."""
        while self._hardware is None:
            self._poll()
            if self._workers and not self._joining:
                kinds = sorted((worker.hardware for worker in self._workers.values()), key=digest)
                self._hardware = max(kinds, key=kinds.count)
            self._say_if_waiting(not (self._workers or self._joining), "a worker")
        return self._hardware

    def map[Result](
        self, label: str, work: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], *, timed: bool
    ) -> Iterator[Result]:
        waiting = set(range(len(tasks)))
        running: dict[str, tuple[int, Any]] = {}
        finished: dict[int, Result] = {}
        attempts: collections.Counter[int] = collections.Counter()
        hardware = self.hardware() if timed and tasks else None
        try:
            for wanted in range(len(tasks)):
                while wanted not in finished:
                    self._progress(label, (wanted + len(finished)) / len(tasks))
                    # A worker that joins loads the scenes, which would disturb a timed run on its machine.
                    self._poll(admits=not (timed and running))
                    for address, (index, future) in list(running.items()):
                        if (result := self._result(future)) is not None:
                            finished[index] = result[0]
                        elif address not in self._workers or future.done():
                            future.cancel()
                            if attempts[index] == MOST_ATTEMPTS:
                                raise RuntimeError(f"{label}: {MOST_ATTEMPTS} workers were lost during the same task")
                            tell([f"note: the worker {address} was lost, and another takes its task"])
                            waiting.add(index)
                        else:
                            continue
                        del running[address]
                    if not running:
                        self._poll()
                    horizon = wanted + LOOKAHEAD_PER_WORKER * len(self._workers)
                    while waiting and min(waiting) < horizon and (address := self._idle(running, hardware)):
                        waiting.remove(index := min(waiting))
                        attempts[index] += 1
                        running[address] = index, self._submit(address, work, *tasks[index])
                    stuck = bool(waiting) and not (running or self._joining or wanted in finished)
                    self._say_if_waiting(stuck, f"a worker with {hardware['processor']}" if hardware else "a worker")
                yield finished.pop(wanted)
        finally:
            for _, future in running.values():
                future.cancel()

    def _idle(self, running: dict[str, Any], hardware: dict[str, Any] | None) -> str:
        """A worker for the next task, or "". With `hardware` the task is timed, and gets a whole machine."""
        if hardware and self._joining:
            return ""
        busy = {self._workers[address].machine for address in running if address in self._workers}
        for address, worker in self._workers.items():
            if address not in running and (
                not hardware or (worker.hardware == hardware and worker.machine not in busy)
            ):
                return address
        return ""

    def _submit(self, address: str, work: Callable[..., Any], *task: object) -> Any:
        # In a closure, since Dask would look into the arguments for keys and tasks of its own.
        arguments: tuple[Any, ...] = (self._token, self._study.text, work, *task)
        return self._client.submit(lambda: _on_worker(*arguments), workers=[address], key=f"restir-{uuid.uuid4().hex}")

    def _result(self, future: Any) -> tuple[Any] | None:
        """None if the task is not done, or its result was lost. What the task raised is raised here."""
        from distributed import KilledWorker  # noqa: PLC0415

        if future.status not in ("finished", "error"):
            return None
        try:
            result, seconds = future.result(timeout=CONNECT_SECONDS)
        except (KilledWorker, TimeoutError):
            return None
        self.rendering_seconds += seconds
        return (result,)

    def _poll(self, admits: bool = True) -> None:
        """Forgets the workers that have gone, and checks the new ones."""
        time.sleep(POLL_SECONDS)
        present = self._client.scheduler_info(n_workers=-1)["workers"]
        self._workers = {address: worker for address, worker in self._workers.items() if address in present}
        self._joining = {address: future for address, future in self._joining.items() if address in present}
        for address, facts in present.items():
            if facts["status"] == "paused":  # It would wait for ever, since the scene stays in its memory.
                raise RuntimeError(f"the worker {address} is at its memory limit: start workers with --memory-limit 0")
            if (threads := facts["nthreads"]) != 1:
                cause = "so other tasks could disturb a timed run: start workers with --nthreads 1"
                raise _restir.InputError(f"the worker {address} has {threads} task threads, {cause}")
            if admits and address not in self._workers and address not in self._joining:
                self._joining[address] = self._submit(address, _introduce)
        for address, future in list(self._joining.items()):
            if (result := self._result(future)) is not None:
                if result[0].build != BUILD:
                    raise _restir.InputError(f"the worker {address} has another build of restir: restart it")
                if result[0].scenes != _scene_digest(self._study):
                    raise _restir.InputError(f"the worker {address} reads other contents from the scenes' files")
                self._workers[address] = result[0]
                del self._joining[address]

    def _say_if_waiting(self, waits: bool, what: str) -> None:
        if waits and not self._told_of_waiting:
            tell([f"note: waiting for {what}"])
        self._told_of_waiting = waits


@contextlib.contextmanager
def connect(scheduler: str, study: Study, progress: Progress) -> Iterator[ClusterExecutor]:
    """`scheduler` is an address, or the JSON file in which a scheduler has written its own."""
    try:
        from distributed import Client  # noqa: PLC0415 (optional, and slow to import)
    except ImportError:
        raise _restir.InputError("a scheduler needs the package 'distributed': see environment-cluster.yml") from None
    if scheduler.endswith(".json") and not Path(scheduler).is_file():
        raise _restir.InputError(f"{scheduler}: no such scheduler file")
    where = {"scheduler_file" if scheduler.endswith(".json") else "address": scheduler}
    try:
        client = Client(**where, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise _restir.InputError(f"scheduler {scheduler}: {error}") from None
    with contextlib.closing(client):
        yield ClusterExecutor(client, study, progress)
