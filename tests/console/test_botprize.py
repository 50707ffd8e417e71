import codecs
import itertools
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from dca_nodes import societies
from dca_nodes.cli.console import show_contest
from dca_nodes.console.rooms import Page, Rate
from dca_nodes.console.studies.botprize.contest import Contest
from dca_nodes.console.studies.botprize.play import draw_aliases
from dca_nodes.console.studies.botprize.ratings import game_scores, humanness, new_ratings, read_ratings
from dca_nodes.console.studies.botprize.rotation import IMPERFECT, MAX_SIDE, rotation
from dca_nodes.console.studies.seat import CLOSED, StudySeat
from dca_nodes.errors import BadInput
from tests.console_support import line

SAMPLE = Path(__file__).parents[1] / "samples" / "ratings-v1.json"


@pytest.mark.parametrize("side", range(1, MAX_SIDE + 1))
def test_everyone_plays_once_a_round_and_meets_everyone_once(side):
    tables = rotation(side)
    assert len(tables) == side**2
    for a, b in itertools.combinations(("round", "judge", "confederate", "bot"), 2):
        met = {(getattr(table, a), getattr(table, b)) for table in tables}
        perfect = met == set(itertools.product(range(side), repeat=2))
        assert perfect != (side in IMPERFECT and (a, b) == ("confederate", "bot"))


def test_neither_the_order_of_joining_nor_a_name_tells_the_bot():
    draws = [draw_aliases() for _ in range(3000)]
    orders = Counter(tuple(aliases) for aliases in draws)
    assert len(orders) == 6 and min(orders.values()) > 350
    assert {it["bot"] for it in draws} == {it["confederate"] for it in draws}
    assert all(len(set(aliases.values())) == 3 for aliases in draws)


def test_the_two_tables_on_a_case_worked_by_hand():
    games = new_ratings(["j1", "j2", "j3"], ["c1", "c2", "c3"], ["a", "b", "c"], "courtyard", 5).games
    given = {"a": iter([0, 1, 2]), "b": iter([4, 3, 4])}
    for game in games:
        if game.bot in given:
            game.ratings["bot"], game.judged = next(given[game.bot]), True
            game.scores = {"bot": game.round - 2 * (game.bot == "a"), "judge": 9, "confederate": 9}
        else:
            game.ratings["bot"] = 4  # Not final.
    rows = [(row.name, row.mean, row.convinced) for row in humanness(games, "bot")]
    assert rows == [("b", 11 / 3, 2), ("a", 1, 0), ("c", None, 0)]
    columns = [(it.bot, it.rounds, it.total) for it in game_scores(games)]
    assert columns == [("a", [-1, 0, 1], 0), ("b", [1, 2, 3], 6), ("c", [None] * 3, 0)]


@pytest.mark.parametrize(
    ("judges", "confederates", "words"),
    [(["a", "b"], ["c"], "as many"), (["Zoë "], ["zoe\u0308"], "two people")],
)
def test_sides_that_cannot_meet_are_refused(judges, confederates, words):
    with pytest.raises(BadInput, match=words):
        new_ratings(judges, confederates, ["falcon"], "courtyard", 5)


def test_a_ratings_file_reads_however_it_was_saved_and_a_newer_one_is_refused(tmp_path):
    path = tmp_path / "ratings.json"
    path.write_bytes(codecs.BOM_UTF8 + SAMPLE.read_bytes().replace(b"\n", b"\r\n").replace(b"1}", b"1.0}"))
    assert read_ratings(path).games[0].ratings == {"bot": 1}
    for old, new, words in [
        ('"version": 1', '"version": 3', "upgrade"),
        ('{"bot": 1}', '{"bot": 5}', "<= 4"),
        ('{"bot": 1}', '{"judge": 1}', "only the bot and the confederate"),
        ('"judge script"', '" "', r"as a name.*games\[0\]"),
        ('"Alder"', '"Yew"', "same alias"),
        ('"judged": false', '"judged": true', "two ratings"),
    ]:
        path.write_text(SAMPLE.read_text().replace(old, new))
        with pytest.raises(BadInput, match=words):
            read_ratings(path)


def test_ratings_survive_a_second_console_a_failed_save_and_a_lost_map(tmp_path):
    path = tmp_path / "ratings.json"
    path.write_text(SAMPLE.read_text().replace("courtyard", "gone.bsp"))
    seats = defaultdict(StudySeat)
    contest = Contest(path, seats.__getitem__)
    contest.resume()
    with pytest.raises(BadInput, match="another console"):
        Contest(path, seats.__getitem__)
    path.unlink()
    path.mkdir()
    seats["judge", "judge script"].receive(Page(), Rate("Alder", 3))
    assert "cannot write" in contest.summary(str)["unsaved"]
    path.rmdir()
    contest.close()
    assert read_ratings(path).games[0].ratings == {"bot": 1, "confederate": 3}
    Contest(path, seats.__getitem__).close()


def test_a_contest_goes_on_from_its_file_and_only_the_judge_may_rate(console, tmp_path):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    console.hub.studies.resume_contest(path)
    with line(console.address) as organiser:
        judge_link, confederate_link = (it["link"] for it in organiser.until("contests")[0]["people"])
    with line(confederate_link) as confederate:
        confederate.until_step("done")
        assert "not possible" in confederate.refusal_of("rate", opponent="Alder", rating=4)
    with line(judge_link) as judge:
        assert list(judge.until_step("rating")["ratings"].items()) == [("Alder", None), ("Yew", 1)]
        assert "rate both" in judge.refusal_of("finish")
        assert "no opponent" in judge.refusal_of("rate", opponent="Oak", rating=4)
        assert "<= 4" in judge.refusal_of("rate", opponent="Alder", rating=5)
        judge.say("rate", opponent="Alder", rating=4)
        judge.say("finish")
        judge.until_step("done")
    (game,) = read_ratings(path).games
    assert (game.ratings, game.judged) == ({"bot": 1, "confederate": 4}, True)


def test_a_page_that_leaves_and_is_back_at_once_has_left():
    seat, first, second = StudySeat(), Page(), Page()
    seat.give_to(first)
    seat.leave(second)
    assert not seat.absence()
    seat.leave(first)
    seat.enter(second)
    assert seat.absence() == CLOSED


def test_a_society_with_a_human_node_is_no_bot(console, tmp_path):
    text = (Path(societies.__file__).parent / "human.toml").read_text()
    (path := tmp_path / "sly.toml").write_text(
        text.replace("-> human", "-> mind").replace(".human]", ".mind]")
    )
    with pytest.raises(BadInput, match="is no bot, as its node mind"):
        console.hub.studies.begin_contest(new_ratings(["a"], ["b"], [str(path)], "courtyard", 5))
    assert not (tmp_path / "studies").exists()


def test_judges_whose_names_are_only_alike_stay_two(tmp_path):
    text = SAMPLE.with_name("ratings-v2.json").read_text()
    (path := tmp_path / "ratings.json").write_text(text.replace('"Ann"', '"J1"').replace('"Bo"', '"J 1"'))
    assert {game.judge for game in read_ratings(path).games} == {"J1", "J 1"}


def test_a_played_game_fixes_the_terms_and_a_person_is_one_however_spelt(tmp_path):
    text = SAMPLE.with_name("ratings-v2.json").read_text()
    (path := tmp_path / "ratings.json").write_text(text.replace('"Bo"', '" BO"', 1))
    ratings = read_ratings(path)
    assert {game.judge for game in ratings.games} == {"Ann", "BO"}
    with pytest.raises(BadInput, match="played on courtyard for 5 minutes"):
        ratings.changed_to(new_ratings(["Ann"], ["Di"], ["reflex"], "courtyard", 6))
    assert ratings.changed_to(new_ratings(["Ann"], ["Di"], ["reflex"], "courtyard", 5)).is_finished


def test_a_named_contest_that_cannot_go_on_is_shown_and_can_be_changed(console, tmp_path, capsys):
    text = SAMPLE.with_name("ratings-v2.json").read_text()
    (path := tmp_path / "notes.txt").write_text(text.replace('"falcon"', '"gone.toml"'), encoding="utf-16")
    show_contest(console.hub.studies, path)
    assert "is shown, but cannot go on" in capsys.readouterr().err
    wanted = new_ratings(["Ann", "Bo"], ["Di", "Ed"], ["reflex", "planner"], "courtyard", 5)
    console.hub.studies.change_contest(str(path), wanted)
    (contest,) = console.hub.studies.topics()["contests"]
    assert (contest["state"], contest["judged"]) == ("open", 1)
