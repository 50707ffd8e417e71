import csv
import dataclasses
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from msgspec.structs import replace

from dca_nodes.errors import BadInput
from dca_nodes.evaluation.experiment import load_player, reference_players
from dca_nodes.evaluation.report.attempts import read_attempt
from dca_nodes.evaluation.report.comparison import compare
from dca_nodes.evaluation.report.output import write_report
from dca_nodes.evaluation.traces import find_traces
from dca_nodes.games import traces
from dca_nodes.games.quake2.levels import Box, Feature
from dca_nodes.games.traces import Author
from dca_nodes.messages import Action, Player
from tests.dca_support import run, run_json

SAMPLE = Path(__file__).parents[1] / "samples" / "trace-v1.jsonl"
FEATURES = tuple(
    Feature(kind, kind, (x, 0, 0), Box(x, 0, 0, x, 0, 0)) for kind, x in (("start", 0), ("goal", 100))
)


@pytest.fixture
def attempt(tmp_path):
    """Makes up a trace, in which a player takes some seconds from the start to the goal."""

    def make(name, seconds, *, kind="society", level="one", verdict="found", features=FEATURES):
        header = traces.Header(1, Author(kind, name), level, level, features=features)
        frames = [traces.Frame(time, Player((time, 0, 0)), action=Action()) for time in (0, 0.1, seconds)]
        touches = [traces.Touch(0, "start"), traces.Touch(seconds, features[-1].id)]
        end = traces.End(verdict, seconds * 10, 100) if verdict else None
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        path.write_bytes(traces.Trace(header, frames, touches, end).encode())
        return read_attempt(path)

    return make


def rows(table):
    return {row.player.name: (row.finished, row.within_range, row.similar) for row in table.rows}


def page_of(report, folder):
    write_report(report, folder / "report.html")
    return (folder / "report.html").read_text()


def test_the_papers_table_worked_out_on_paper(attempt, tmp_path):
    people = [attempt(f"h{seconds}", seconds, kind="human") for seconds in (10, 11, 40, 41)]
    bots = [
        attempt("near", 12),
        attempt("quick", 9),
        attempt("slow", 300),
        attempt("dead", 11, verdict="died"),
    ]
    report = compare([*people, *bots])
    (table,) = report.tables
    yes, no, unknown = (1, 1), (0, 1), (0, 0)
    assert rows(table) == {
        "h10": (yes, no, yes),
        "h11": (yes, yes, yes),
        "h40": (yes, yes, yes),
        "h41": (yes, no, yes),
        "near": (yes, yes, yes),
        "quick": (yes, no, yes),
        "slow": (yes, no, no),
        "dead": (no, unknown, unknown),
    }
    assert "Human-similar" in page_of(report, tmp_path)


def test_bots_are_not_similar_through_each_other(attempt):
    people = [attempt(f"h{seconds}", seconds, kind="human") for seconds in (10, 11, 12)]
    (table,) = compare([*people, attempt("one", 90), attempt("two", 91)]).tables
    assert rows(table)["one"][2] == rows(table)["two"][2] == (0, 1)


def test_a_level_without_humans_says_so_and_names_its_reference(attempt, tmp_path):
    stand_in = [attempt("stand-in", 10, level=level) for level in ("one", "two")]
    bot = [attempt("bot", 10, level=level) for level in ("one", "two", "three")]
    report = compare([*stand_in, *bot, attempt("h", 20, kind="human")], {Author("society", "stand-in")})
    with_humans, with_bots, alone = report.tables
    assert rows(with_humans)["bot"][1:] == ((0, 1), (0, 0))
    assert rows(with_bots)["bot"][1] == (1, 1)
    assert with_bots.caption == "No human traces for 1 level. The reference players there are bots: stand-in."
    assert "no reference set" in alone.caption
    assert with_bots.caption in page_of(report, tmp_path)
    assert "Human-similar" not in page_of(compare([*stand_in, *bot], {stand_in[0].player}), tmp_path)


def test_on_a_map_with_no_goal_every_attempt_is_clustered(attempt):
    features = (FEATURES[0], Feature("gun", "weapon", (100, 0, 0), FEATURES[1].box))
    people = [attempt(f"h{at}", at, kind="human", verdict="ended", features=features) for at in (10, 11, 40)]
    (table,) = compare([*people, attempt("bot", 41, verdict="ended", features=features)]).tables
    assert rows(table)["bot"] == ((0, 0), (0, 0), (1, 1))


def test_repeats_and_cut_traces_are_noted(attempt):
    report = compare([attempt("bot", 10, verdict=None), attempt("bot", 20)])
    assert rows(report.tables[0])["bot"][0] == (0, 1)
    assert ["only for manner" in report.notes[0], "cut short" in report.notes[1]] == [True, True]


def test_a_demo_imported_without_its_map_is_noted(attempt):
    blind = attempt("h", 10, kind="human", verdict="ended")
    blind = dataclasses.replace(blind, header=replace(blind.header, features=()))
    (note,) = compare([attempt("bot", 10), blind]).notes
    assert note.startswith(str(blind.source)) and "--map" in note


def test_a_lone_player_with_no_cd_to_find_makes_no_table(attempt):
    report = compare([attempt("h", 10, kind="human", verdict="ended", features=FEATURES[:1])])
    assert (len(report.levels), len(report.motions), report.tables) == (1, 1, [])


def test_each_of_many_players_has_its_own_colour(attempt, tmp_path):
    page = page_of(compare([attempt(f"bot{at}", 10) for at in range(20)]), tmp_path)
    assert len(set(re.findall(r'class="way[^"]*" stroke="([^"]+)"', page))) == 20


def test_names_stay_text_and_the_page_needs_no_other_file(attempt, tmp_path):
    name = '=1+1"><script src=x>'
    features = (FEATURES[0], Feature(name, name, (100, 0, 0), FEATURES[1].box))
    others = [attempt(f"h{at}", at, kind="human", level=name, features=features) for at in (1, 2, 3)]
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page_of(compare([attempt(name, 10, level=name, features=features), *others]), tmp_path))
    assert not {"script", "link", "img"} & {tag for tag, _ in tags}
    links = {attributes["href"] for _, attributes in tags if "href" in attributes}
    assert links and links <= {f"#{attributes.get('id')}" for _, attributes in tags}
    with (tmp_path / "report-levels.csv").open() as file:
        row = list(csv.DictReader(file))[-1]
    assert (row["map"], row["player"], row["time_score"]) == (f"'{name}", f"'{name}", "10.0")


def test_a_ladder_level_is_drawn_under_its_paths(tmp_path):
    assert 'class="ground"' in page_of(compare([read_attempt(SAMPLE)]), tmp_path)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text.replace('"time":0.1,', '"time":9,'), "out of order"),
        (lambda text: text.replace('"feature":"cd-1"', '"feature":"cd-9"'), "cd-9"),
        (lambda text: text.replace('"frames":', '"frames":9'), "well before its end"),
        (lambda text: text.replace('"yaw":-90.0', '"yaw":1e308'), "out of range"),
        (lambda text: text.partition("\n")[0], "no frames"),
    ],
)
def test_a_trace_that_makes_no_sense_is_refused(tmp_path, damage, complaint):
    (tmp_path / "trace").write_text(damage(SAMPLE.read_text()))
    with pytest.raises(BadInput, match=complaint):
        read_attempt(tmp_path / "trace")


def test_traces_are_found_once_at_any_depth(tmp_path):
    with pytest.raises(BadInput, match="holds no traces"):
        find_traces([tmp_path])
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "A.JSONL").touch()
    assert find_traces([tmp_path, tmp_path / "deep"]) == [tmp_path / "deep" / "A.JSONL"]


def test_the_stand_ins_differ_and_say_what_they_are():
    societies = reference_players()
    assert all(society.name.startswith("planner-random-") for society in societies)
    assert len({society.node("action").config["intermix"] for society in societies}) == len(societies) >= 3


def test_more_reference_players_can_be_named():
    assert load_player("planner-random-3") == reference_players()[0]
    assert load_player("planner-random-35").node("action").config["intermix"] == 0.35
    assert load_player("reflex").name == "reflex"


def test_the_experiment_resumes_a_trial_and_compares_with_people(tmp_path):
    folder = tmp_path / "out" / "seed-1"
    run("dca", "trial", "reflex", "--levels", 1, "--out", folder / "reflex")
    trace = folder / "reflex" / "traces" / "level-001.jsonl"
    written = trace.stat().st_mtime_ns
    # A relabelled copy stands for a person here, which spares the test the stand-ins' games.
    header, _, rest = trace.read_text().partition("\n")
    person = json.loads(header) | {"player": {"kind": "human", "name": "made up"}}
    (tmp_path / "person.jsonl").write_text(f"{json.dumps(person)}\n{rest}")
    options = "--seed", 1, "--levels", 1, "--out", tmp_path / "out", "--people", tmp_path / "person.jsonl"
    said = run_json("dca", "experiment", "reflex", *options)
    assert trace.stat().st_mtime_ns == written
    assert said["out"] == str(folder / "report.html")
    reflex = said["players"][-1]
    assert (reflex["name"], reflex["compared_with"]) == ("reflex", "humans")
    assert reflex["within_range"] == {"hits": 1, "of": 1}


def test_json_can_name_a_file_whose_name_is_not_utf8(tmp_path):
    page = tmp_path / "caf\udce9.html"
    assert run_json("dca", "report", SAMPLE, "--out", page)["out"] == str(page)
