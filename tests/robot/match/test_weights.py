"""Each weight and threshold earns its place: made-up manuals fare worse without it."""

import math
from collections import Counter

import pytest

from lrn_core.addresses.host import Host
from lrn_core.addresses.paths import Location
from lrn_core.html.page import Detail
from lrn_core.visibility.folders import Folder
from lrn_robot.match import weights
from lrn_robot.match.matcher import as_old, match
from lrn_robot.match.new_site import NewSite
from lrn_robot.match.texts import PAIRS_KEPT
from lrn_robot.site.folder import FolderSite
from lrn_robot.site.survey import Survey
from support.editions import Editions, editions
from support.pages import links, page, prose, reworded, section

SEEDS = range(1, 15)
#: From the best to the worst that can become of a link.
RANKS = ("sure", "doubted", "asked about", "offered", "lost", "wrong but doubted", "wrong")
#: What turns each off, where that is not zero.
OFF = {
    "ENOUGH": weights.SURE - 0.01,
    "SURE": weights.ENOUGH + 0.01,
    "FOUND_POWER": 1,
    "FILLED": 1e-9,
    "MOST": 1e-9,
    "SMALL_SAMPLE": 1e-9,
    "FULL_TITLE": 1e-9,
    "SAME_WORDS": 1,
    "SIMILAR_HEADING": math.inf,
    "IMPLIED": 1,
    "RENAMED_ALIKE": math.inf,
    "BETTER_NAMED": math.inf,
    "WORTH_SHOWING": math.inf,
}


def rare_cases():
    """What the generator seldom makes: a title alone, a split and retitled page, an implied id."""
    others = {f"node{number}.html": page(prose(number, 2)) for number in (2, 3, 4)}
    parts = {f"{name}.html": page(name) for name in ("ash", "elm", "fir")}
    load = section("load", id="load-file", text=prose("load", 8))
    old = {
        "a/dosing.html": page("Dosing of farm animals", intro=prose(1, 11)),
        "debug.html": page("Debug the pig feeder"),
        "node1.html": page("Trees", *map(section, ("ash", "elm", "fir"))),
        "old/parser.html": page("Parser", load.replace(">load<", ">load a file<")),
    }
    new = {
        "b/dosing.html": page("Dosing of farm animals"),
        "options.html": page("Options", section("Debug the pig feeder", id="debug", text="Off.")),
        "node1.html": page("Woods", links(*parts), intro=""),
        "new/parser.html": page(
            "Parser", load.replace("load-file", "parser-load-file"), "<h2>Next</h2>", load
        ),
    }
    truth = {"a/dosing.html": None, "debug.html": None, "node1.html": "node1.html"}
    truth["old/parser.html#load-file"] = "new/parser.html#load-file"
    return Editions(old | others, new | others | parts, truth)


def functions():
    """Each function keeps its id, but for a few that are deleted while their likes are added."""

    def function(name, id, change=0):
        return section(f"pig_{name}()", id=id, text=reworded(prose(name, 30), change))

    names = [prose(number, 4).replace(" ", "")[:-1] for number in range(50)]
    gone = names[::7]
    old = page("Pigs", *(function(name, f"pig-{name}") for name in names))
    kept = page("Pigs", *(function(name, f"pig-{name}", 0.3) for name in names if name not in gone))
    others = page("Hooks", *(function(name, f"s{n}", 0.5 + n / 20) for n, name in enumerate(gone)))
    truth = {f"a.html#pig-{name}": None for name in gone}
    return Editions({"a.html": old}, {"b.html": kept, "c.html": others}, truth)


def surveyed(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    survey = Survey(FolderSite(Folder(folder, folder / "home"), None, Host(), Detail.TEXT))
    survey.read()
    return survey


class Trial:
    def __init__(self, folder, made, was_lost=False):
        self.truth = made.truth
        before = NewSite(surveyed(folder / "old", made.old), redirects={})
        self.old, ids = as_old(before, PAIRS_KEPT)
        self.old.fingerprints[:] = [one._replace(is_lost=was_lost) for one in self.old.fingerprints]
        self.ids = {address: ids[before.at(Location.of(address))] for address in made.truth}
        self.survey = surveyed(folder / "new", made.new)
        self.usual = self.outcomes()

    def outcomes(self):
        new = NewSite(self.survey, {path: to.target for path, to in self.survey.redirects.items()})
        matching = match(self.old, new)

        def outcome(content, wanted):
            found, wanted = matching.of(content), wanted and new.at(Location.of(wanted))
            if found is None and wanted is None:
                return "sure"
            if found is None:
                places, is_plausible = matching.likely(content)
                return "lost" if wanted not in places else "asked about" if is_plausible else "offered"
            if found.new is wanted:
                return "doubted" if found.doubt else "sure"
            return "wrong but doubted" if found.doubt else "wrong"

        return {address: outcome(self.ids[address], wanted) for address, wanted in self.truth.items()}

    def worsened(self):
        now = self.outcomes()
        return [
            address for address, was in self.usual.items() if RANKS.index(now[address]) > RANKS.index(was)
        ]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    seeded = [Trial(tmp_path_factory.mktemp("trial"), editions(seed), was_lost=seed == 5) for seed in SEEDS]
    return [Trial(tmp_path_factory.mktemp("trial"), made) for made in (rare_cases(), functions())] + seeded


def test_most_links_of_a_hard_restructuring_are_right_and_hardly_any_is_wrong_unawares(trials):
    counts = Counter(outcome for trial in trials for outcome in trial.usual.values())
    assert counts["sure"] + counts["doubted"] >= 0.75 * counts.total()
    assert counts["wrong"] + counts["wrong but doubted"] <= 0.03 * counts.total()
    assert counts["wrong"] <= 0.005 * counts.total()


@pytest.mark.parametrize("name", [name for name in vars(weights) if name.isupper() and name != "ROUNDS"])
def test_some_link_fares_worse_without_each_weight(trials, monkeypatch, name):
    monkeypatch.setattr(weights, name, OFF.get(name, 0))
    assert any(trial.worsened() for trial in trials)


@pytest.mark.parametrize("number", range(len(weights.ROUNDS)))
def test_some_link_fares_worse_without_each_round(trials, monkeypatch, number):
    monkeypatch.setattr(weights, "ROUNDS", weights.ROUNDS[:number] + weights.ROUNDS[number + 1 :])
    assert any(trial.worsened() for trial in trials)
