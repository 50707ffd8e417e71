import csv
import json
import signal
from pathlib import Path

import psutil
import pytest

import cams
from dca_nodes import societies
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials import Done, Job, Result, ResultsFolder, on_cluster, on_this_machine, run_job
from dca_nodes.evaluation.trials.results import read_results
from dca_nodes.games.api import Map
from dca_nodes.games.registry import find_game
from dca_nodes.messages import Kind
from tests.dca_support import alive, read_until, run, run_json, started, wait_for
from tests.puppet import room

HERE = Path(__file__).parent
REFLEX = cams.load_society("reflex")


def save_map(path, *items):
    level = room()
    for place, item in enumerate(items, 1):
        level.item(item, (200 * place, 0, 0))
    path.write_bytes(level.bsp())
    return path


def test_the_reflex_society_finds_the_cd_and_leaves_a_table_and_traces(tmp_path):
    report = run_json("dca", "trial", "reflex", "--levels", "1-3", "--jobs", 2, "--out", tmp_path)
    assert report["completed"] == 3
    assert [(it["level"], it["completed"], it["health"]) for it in report["levels"]] == [
        (level, True, 100) for level in (1, 2, 3)
    ]
    with (tmp_path / "results.csv").open() as file:
        assert [int(row["frames"]) for row in csv.DictReader(file)] == [
            it["frames"] for it in report["levels"]
        ]

    trace = read_trace(tmp_path / "traces" / "level-002.jsonl")
    assert (trace.header.level, trace.header.seed, trace.header.player.kind) == (2, 1, "society")
    assert [frame.time for frame in trace.frames] == [
        n / 10 for n in range(report["levels"][1]["frames"] + 1)
    ]
    assert all(Kind.GOAL in {it.kind for it in frame.objects} for frame in trace.frames[:-1])
    assert trace.frames[-2].action.layer == "approach"
    assert [touch.feature for touch in trace.touches] == ["start-1", "cd-1"]
    assert trace.touches[-1].time == trace.frames[-1].time


@pytest.mark.parametrize(
    ("name", "winners"), [("reflex-random", {"reflex", "random"}), ("planner", {"planner"})]
)
def test_both_runners_take_the_same_actions_on_the_same_percepts(tmp_path, name, winners):
    """Level 5 has a door, and no monster whose mood depends on how long joining took."""
    society, seed, frames = cams.load_society(name), 77, []
    for processes in True, False:  # The processes go first, to meet a level that is not yet surveyed.
        done = run_job(Job(society, 5, seed, time_limit=30, processes=processes))
        assert not done.result.error
        (tmp_path / "trace").write_bytes(done.trace)
        frames.append(read_trace(tmp_path / "trace").frames[:-1])
    assert [(a, b) for a, b in zip(*frames, strict=True) if a != b][:1] == []
    assert {frame.action.winners["move"] for frame in frames[0]} == winners


def test_a_crash_among_processes_is_an_error_and_no_result(tmp_path):
    society = REFLEX.with_agent("reflex", f"{HERE}/troubled_agents.py:Raises")
    played = find_game().read_map(str(save_map(tmp_path / "bad.bsp", "health", "cd"))).within(1)
    assert "reflex crashed" in run_job(Job(society, played, processes=True)).result.error


def test_a_trace_has_the_maps_own_name_and_not_the_servers_plainer_one(tmp_path):
    done = run_job(Job(REFLEX, find_game().read_map(str(save_map(tmp_path / "My Map.bsp", "cd")))))
    assert json.loads(done.trace.splitlines()[0])["map"] == done.result.level == "My Map"


def test_a_changed_map_is_played_again(tmp_path):
    same, changed = ([Job(REFLEX, Map("m", "m", "m", bsp))] for bsp in (b"one", b"two"))
    ResultsFolder(tmp_path, same).add(Done(Result("m", True, "found")))
    assert ResultsFolder(tmp_path, same).to_do() == []
    assert ResultsFolder(tmp_path, changed).to_do() == changed


@pytest.mark.parametrize(("agent", "complaint"), [("Raises", "a mistake in the agent"), ("Dies", "died")])
def test_a_level_that_crashes_loses_no_other(tmp_path, agent, complaint):
    text = (Path(societies.__file__).parent / "reflex.toml").read_text()
    society = tmp_path / "troubled.toml"
    society.write_text(text.replace('"reflex"', f'"{HERE}/troubled_agents.py:{agent}"'))
    maps = [save_map(tmp_path / "bad.bsp", "health", "cd"), save_map(tmp_path / "good.bsp", "cd")]
    options = "--map", maps[0], "--map", maps[1], "--jobs", 1, "--out", tmp_path, "--json"
    done = run("dca", "trial", society, *options, status=1)
    bad, good = json.loads(done.stdout)["levels"]
    assert complaint in bad["error"] and complaint in done.stderr
    assert (bad["completed"], good["completed"]) == (False, True)


def test_a_killed_trial_leaves_no_process_and_resumes_where_it_stopped(tmp_path):
    command = "dca", "trial", "reflex", "--limit", 5, "--jobs", 1, "--out", tmp_path
    with started(*command) as trial:  # The whole ladder, so that no machine is through it before the kill.
        read_until(trial, "level 1:")
        trial.send_signal(signal.SIGSTOP)
        family = psutil.Process(trial.pid).children(recursive=True)
        trial.send_signal(signal.SIGKILL)
    wait_for(lambda: not alive(family), "the workers and servers to end")
    before = read_results(tmp_path / "results.json").levels
    assert family

    last = len(before) + 2
    assert "level 1:" not in run(*command, "--levels", f"1-{last}").stderr
    after = read_results(tmp_path / "results.json").levels
    assert [it.level for it in after] == list(range(1, last + 1))
    assert after[: len(before)] == before


def test_a_folder_of_another_trial_is_refused(tmp_path):
    ResultsFolder(tmp_path, [Job(REFLEX, 1)]).add(Done(Result(1, True, "found")))
    assert ResultsFolder(tmp_path, [Job(REFLEX, 1), Job(REFLEX, 2)]).to_do() == [Job(REFLEX, 2)]
    for other in Job(REFLEX, 1, seed=2), Job(REFLEX.configure("reflex", seed=5), 1):
        with pytest.raises(BadInput, match="other terms"):
            ResultsFolder(tmp_path, [other])


@pytest.mark.parametrize(
    "change", [{"level": 2}, {"verdict": "died"}, {"error": "x"}, {"frames": 10**400}, {"health": -1}]
)
def test_results_that_make_no_sense_are_refused(tmp_path, change):
    results = json.loads((HERE.parent / "samples" / "results-v1.json").read_text())
    results["levels"][0] |= change
    (tmp_path / "results.json").write_text(json.dumps(results))
    with pytest.raises(BadInput, match="is damaged: level"):
        read_results(tmp_path / "results.json")


def test_a_result_that_cannot_be_written_is_still_to_do(tmp_path):
    folder = ResultsFolder(tmp_path, [Job(REFLEX, 1)])
    (tmp_path / "results.csv").mkdir()
    with pytest.raises(Failure, match="cannot write to"):
        folder.add(Done(Result(1, True, "found")))
    assert folder.to_do() == folder.jobs


def test_a_level_whose_trace_is_gone_can_be_forgotten(tmp_path):
    folder = ResultsFolder(tmp_path, [Job(REFLEX, 1), Job(REFLEX, 2)])
    for level in 1, 2:
        folder.add(Done(Result(level, True, "found"), b"trace"))
    folder.trace_path(2).unlink()
    folder.forget_untraced()
    assert folder.to_do() == [Job(REFLEX, 2)]


def test_text_in_the_table_is_no_formula(tmp_path):
    ResultsFolder(tmp_path, [Job(REFLEX, 1)]).add(Done(Result("=1+1", error="@oops")))
    assert (tmp_path / "results.csv").read_text().splitlines()[1] == "'=1+1,False,error,0,0,0.0,'@oops"


def test_the_sample_results_of_version_1_open(tmp_path):
    sample = HERE.parent / "samples" / "results-v1.json"
    assert [(it.level, it.completed) for it in read_results(sample).levels] == [(1, True), (2, True)]
    (tmp_path / "newer").write_text(sample.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(BadInput, match="version 2"):
        read_results(tmp_path / "newer")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["reflx"], "'reflex'"),
        (["reflex", "--levels", "0-3"], "1 to 100"),
        (["reflex", "--limit", "nan"], "above 0"),
        (["reflex", "--map", "missing.bsp"], "missing.bsp"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, arguments, complaint):
    assert complaint in run("dca", "trial", *arguments, status=2, cwd=tmp_path).stderr
    assert not (tmp_path / "results").exists()


def test_a_dask_cluster_gives_the_same_results():
    from distributed import LocalCluster

    jobs = [Job(REFLEX, level) for level in (1, 2)]
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        far = {done.result.level: done.trace for done in on_cluster(jobs, cluster.scheduler_address)}
    assert far == {done.result.level: done.trace for done in on_this_machine(jobs, 1)}
    assert all(far.values())
