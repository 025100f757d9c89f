"""Local workers, a Dask cluster and a resumed run all give the results of a single process."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import cv2
import numpy as np
import psutil
import pytest
from support.recordings import read_rows, render_frame, write_bag, write_video
from support.requirements import require_module
from support.scenes import CLI_COMMAND, call_cli, get_error_lines, run_cli
from support.videos import encode_video

from road_text_detector import Config
from road_text_detector.batch.outputs.selection import Outputs
from road_text_detector.batch.runner import run_batch

TIMEOUT_SECONDS = 120
BLANK_JPEG = cv2.imencode(".jpg", np.full((360, 640, 3), 128, np.uint8))[1].ravel()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def get_frame_data(index):
    """Signs are visible across each boundary between tasks. Other frames are blank, to be fast."""
    return render_frame(index) if (index + 14) % 85 < 26 else BLANK_JPEG


@pytest.fixture(scope="module")
def archive(tmp_path_factory, detector):
    directory = tmp_path_factory.mktemp("archive")
    write_bag(directory / "a", range(250), "sqlite3", "FILE", get_frame_data=get_frame_data)
    encode_video(
        directory / "b.mp4",
        range(200),
        options={"x264-params": "open-gop=1", "preset": "superfast"},
        render=lambda index: cv2.imdecode(get_frame_data(index), cv2.IMREAD_COLOR),
    )
    write_bag(directory / "c", range(350), get_frame_data=get_frame_data)
    return directory


@pytest.fixture(scope="module")
def expected_text(archive, tmp_path_factory):
    output = tmp_path_factory.mktemp("expected") / "out.jsonl"
    assert run_batch([archive], Config(), Outputs(output)).frame_count == 800
    rows = read_rows(output)
    for task_start in (83, 166, 330, 410, 537, 625, 712):
        before, after = (
            {detection.get("track") for detection in rows[index]["detections"]} - {None}
            for index in (task_start - 1, task_start)
        )
        assert before & after, f"no track continues into the task at row {task_start}"
    return output.read_text()


@pytest.fixture
def start_process():
    processes = []

    def start_process(*command, **options):
        process = subprocess.Popen(
            list(map(str, command)),
            text=True,
            # A shell's background job inherits an ignored SIGINT, and so would the process.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **{"stderr": subprocess.PIPE} | options,
        )
        processes.append(process)
        return process

    yield start_process
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def start_run(archive, start_process):
    def start_run(output, *options, **process_options):
        """Return a run over the archive that has finished its first task."""
        command = [*CLI_COMMAND, "detect", archive, "-o", output, *options]
        process = start_process(*command, **process_options)
        wait_until(lambda: list(output.parent.glob(".*.progress/*")))
        return process

    return start_run


@pytest.fixture
def start_cluster(tmp_path, start_process):
    require_module("distributed")

    def start_cluster(worker_count):
        """Return the address, and the processes of the scheduler and the workers."""
        dask, scheduler_file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        options += ["--scheduler-file", scheduler_file]
        process_options = {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
        scheduler = start_process(*dask, "scheduler", "--port", 0, *options, **process_options)
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"))
        worker_command = [*dask, "worker", "--nthreads", 1, "--no-nanny", *options]
        workers = [start_process(*worker_command, **process_options) for _ in range(worker_count)]
        return json.loads(scheduler_file.read_text())["address"], scheduler, workers

    return start_cluster


def list_workers(run):
    children = psutil.Process(run.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


def wait_for_exit(run):
    """Return the exit code and the error lines."""
    stderr = run.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert "Traceback" not in stderr, stderr
    return run.returncode, [line for line in stderr.splitlines() if "road-text:" in line]


def test_two_jobs_survive_a_second_run_and_a_killed_worker(
    archive, start_run, expected_text, tmp_path
):
    output = tmp_path / "out.jsonl"
    run = start_run(output, "--jobs", 2)
    run.send_signal(signal.SIGSTOP)
    second_run = call_cli("detect", archive, "-o", output)
    assert second_run.returncode == 2 and "another run" in second_run.stderr
    list_workers(run)[0].kill()
    run.send_signal(signal.SIGCONT)
    assert wait_for_exit(run) == (0, [])
    assert output.read_text() == expected_text


def test_input_that_kills_its_worker_costs_only_that_input(tmp_path, sign_file, start_process):
    pipe, output = tmp_path / "fatal.png", tmp_path / "out.jsonl"
    os.mkfifo(pipe)
    inputs = [sign_file, pipe, shutil.copy(sign_file, tmp_path / "last.png")]
    run = start_process(*CLI_COMMAND, "detect", *inputs, "-o", output, "--jobs", 2)

    def kill_workers_if_reading():
        # Opening the pipe fails unless a worker is reading it.
        with (
            suppress(OSError, psutil.Error),
            open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb"),
        ):
            workers = list_workers(run)
            for worker in workers:
                worker.kill()
            psutil.wait_procs(workers, TIMEOUT_SECONDS)
        return run.poll() is not None

    wait_until(kill_workers_if_reading)
    exit_code, (error,) = wait_for_exit(run)
    assert exit_code == 1 and "fatal.png: a worker process died" in error
    assert [row["source"] for row in read_rows(output)] == [str(inputs[0]), str(inputs[2])]


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_killed_run_resumes_and_leaves_no_files(
    archive, start_run, expected_text, tmp_path, signal_number
):
    output, temporary_directory = tmp_path / "out.jsonl", tmp_path / "tmp"
    temporary_directory.mkdir()
    environment = os.environ | {"TMPDIR": str(temporary_directory)}
    run = start_run(output, "--jobs", 2, "--overlay", tmp_path / "overlay", env=environment)
    wait_until(lambda: list(tmp_path.glob(f".*.partial/{output.name}")))
    workers = list_workers(run)
    run.send_signal(signal_number)
    wait_for_exit(run)
    assert len(workers) == 2 and not output.exists()
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))

    resumed_run = run_cli("detect", archive, "-o", output, env=environment)
    assert "done by an earlier run" in get_error_lines(resumed_run)[0]
    assert output.read_text() == expected_text
    assert not list(tmp_path.glob(".*")) and not os.listdir(temporary_directory)


def test_resuming_detects_changed_settings_and_inputs(tmp_path):
    video = write_video(tmp_path / "a.avi", 3)

    def count_resumed_frames(settings):
        inputs = [video, tmp_path / "absent"]  # the error keeps the checkpoint
        config, outputs = Config().updated(settings), Outputs(tmp_path / "out.jsonl")
        return run_batch(inputs, config, outputs).resumed_frame_count

    assert list(map(count_resumed_frames, [{}, {}, {"mser.delta": 2}])) == [0, 3, 0]
    write_video(video, 4)
    assert count_resumed_frames({}) == 0


def test_dask_run_resumes_after_losing_its_scheduler_and_survives_a_lost_worker(
    start_run, start_cluster, expected_text, tmp_path
):
    output = tmp_path / "out.jsonl"
    address, scheduler, (worker,) = start_cluster(1)
    run = start_run(output, "--scheduler", address)
    scheduler.kill()
    worker.kill()
    exit_code, errors = wait_for_exit(run)
    assert exit_code == 1 and "scheduler was lost" in errors[-1] and not output.exists()

    (tmp_path / "scheduler.json").unlink()
    address, _, workers = start_cluster(2)
    run = start_run(output, "--scheduler", address)
    stored_count = len(list(tmp_path.glob(".*.progress/*")))
    wait_until(lambda: len(list(tmp_path.glob(".*.progress/*"))) > stored_count)
    workers[0].kill()
    assert run.poll() is None
    exit_code, errors = wait_for_exit(run)
    assert exit_code == 0 and "done by an earlier run" in errors[-1]
    assert output.read_text() == expected_text


def test_dask_run_without_workers_times_out(start_cluster, sign_file):
    address, _, _ = start_cluster(0)
    run = run_cli("detect", sign_file, "--scheduler", address, "--worker-timeout", 1)
    notice, error = get_error_lines(run)
    assert run.returncode == 1 and "waiting 1 s" in notice and "within 1 s" in error
