"""Studies on a Dask scheduler, with real worker processes on the loopback interface."""

import ast
import concurrent.futures
import itertools
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import distributed
import numpy as np
import pytest

import restir


class Cluster:
    def __init__(self, folder):
        local = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, silence_logs=50)
        self.local, self.client, self.address = local, distributed.Client(local), local.scheduler_address
        self.folder, self.workers = folder, {}

    def start(self, *names, threads=1, cores=None, memory=0):
        for name in names:
            command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address, "--name", name]
            command += ["--nthreads", str(threads), "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
            command += ["--memory-limit", str(memory)]
            self.workers[name] = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
            if cores:
                os.sched_setaffinity(self.workers[name].pid, cores)
        deadline = time.monotonic() + 120
        while len(self.client.nthreads()) < len(self.workers):  # Paused ones count too.
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def busy(self):
        """The names of the workers that have a task."""
        return [worker.name for worker in list(self.local.scheduler.workers.values()) if worker.processing]

    def close(self):
        for worker in self.workers.values():
            worker.kill()
            worker.wait()
        self.client.close()
        self.local.close()


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "workers").mkdir()
    made = Cluster(tmp_path / "workers")
    yield made
    made.close()


def test_a_reference_survives_a_killed_worker_and_equals_the_local_one(
    cluster, study, room, save, tmp_path, monkeypatch, capfd
):
    study["scenes"][0] |= {"scene": save("room.json", room).name, "size": [96, 64]}
    file = save("study.json", study | {"protocol": {"type": "offline", "spp": 4}, "reference": {"spp": 1500}})
    cluster.start("first", "second")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        spread = pool.submit(restir.compare, file, tmp_path / "out", scheduler=cluster.address, threads=1)
        # Once the four runs are kept, two busy workers can only be rendering the reference.
        while len(list(tmp_path.glob("out/runs/*.npz"))) < 4 or len(cluster.busy()) < 2:
            assert not spread.done(), spread.result()
            time.sleep(0.002)
        cluster.workers["first"].kill()
        spread = spread.result()
    assert "was lost" in capfd.readouterr().err

    monkeypatch.setenv("RESTIR_CACHE", str(tmp_path / "another cache"))
    alone = restir.compare(file)
    assert spread.data["scenes"][0]["reference"]["spp"] == 1500
    assert np.array_equal(spread.image("Room"), alone.image("Room"))
    assert [row["mse"] for row in spread.rows] == [row["mse"] for row in alone.rows]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs workers with different numbers of cores")
def test_timed_runs_have_a_machine_to_themselves_and_the_same_hardware(cluster, cli, study, save, tmp_path):
    cluster.start("small", cores=[min(os.sched_getaffinity(0))])
    cluster.start("first", "second")
    study |= {"protocol": {"type": "offline", "seconds": 0.1}, "seeds": 3}
    cli("compare", save("study.json", study), "-o", "out", "--scheduler", cluster.address)
    runs = sorted(restir.load_results(tmp_path / "out").runs, key=lambda run: run["started"])
    assert all(one["started"] + one["seconds"] <= later["started"] for one, later in itertools.pairwise(runs))
    assert {run["threads"] for run in runs} == {len(os.sched_getaffinity(0))}


def test_a_worker_that_could_run_two_tasks_is_refused(cluster, study):
    cluster.start("shared", threads=2)
    with pytest.raises(restir.InputError, match="--nthreads 1"):
        restir.compare(study, scheduler=cluster.address)


def test_a_worker_that_has_paused_for_memory_is_not_waited_for(cluster, study):
    cluster.start("small", memory="20MB")
    with pytest.raises(RuntimeError, match="--memory-limit 0"):
        restir.compare(study, scheduler=cluster.address)


def test_a_missing_scheduler_file_is_named(study, tmp_path):
    with pytest.raises(restir.InputError, match="no such scheduler file"):
        restir.compare(study, scheduler=str(tmp_path / "scheduler.json"))


def test_the_manuals_slurm_job_gives_a_worker_one_task_and_many_cores():
    from dask_jobqueue.slurm import SLURMJob

    page = (Path(__file__).parents[2] / "docs/clusters.md").read_text()
    [call] = [
        node
        for node in ast.walk(ast.parse(re.search(r"(?s)```python\n(.*?)```", page)[1]))
        if isinstance(node, ast.withitem)
    ]
    options = {one.arg: ast.literal_eval(one.value) for one in call.context_expr.keywords}
    script = SLURMJob("tcp://127.0.0.1:1", name="test", **options).job_script()
    assert all(part in script for part in ("--nthreads 1", "--cpus-per-task=16", "#SBATCH --exclusive"))
