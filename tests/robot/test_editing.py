"""Builds after small edits: they need no search, and the cache never changes what they do."""

import logging
import random
import re
import shutil

import pytest

from lrn_robot.match import matcher
from support.pages import links, page, prose, reworded, section, stub
from support.project import Project, snapshot

NOTICE = prose("notice", 30)


def farm(**texts):
    """A site of twelve pages. `texts` replaces the text of sections; None leaves one out."""
    texts = {"scraps": prose("Scraps", 30), "teaser": prose("teaser", 115), "tiny": "Keep them dry."} | texts

    def part(heading, **options):
        text = texts.get(heading.lower(), prose(heading, 200))
        return "" if text is None else section(heading, text=text, **options)

    teaser = f'<h2 id="t"><a href="pigs.html">All on pigs</a></h2><p>{texts["teaser"]}</p>'
    files = {
        "index.html": page("Farm", teaser, links("cows.html")),
        "pigs.html": page("Pigs", part("Feeding"), part("Scraps", rank=3), part("Housing"), part("Tiny")),
        "cows.html": page("Cows", part("Calves"), part("Milking", id=""), texts.get("added", "")),
    }
    for number in range(9):
        notice = f"<p>{NOTICE}</p>" if number < texts.get("notices", 0) else ""
        own = texts.get(f"field{number}", prose(number, 10))
        files[f"field{number}.html"] = page(f"Field {number}", section("Soil", text=f"{own}{notice}"))
    return files


class Twins:
    """One project that keeps its cache, and one that never has any."""

    def __init__(self, project, twin, caplog):
        self.project, self._twin, self._log = project, twin, caplog
        self.both = twin, project

    def build(self, files):
        """Returns whether the cached build left the other pages unread."""
        shutil.rmtree(self._twin.home / ".cache", ignore_errors=True)
        outcomes = []
        for one in self.both:
            one.write(files)
            self._log.clear()
            outcomes.append((one.build("--json", status=None).stdout, one.committed(), snapshot(one.site)))
        assert outcomes[0] == outcomes[1]
        return "are as they were" in self._log.text


@pytest.fixture
def twins(project, tmp_path_factory, caplog):
    caplog.set_level(logging.INFO, "lrn_robot.build")
    return Twins(project, Project(tmp_path_factory.mktemp("twin")), caplog)


@pytest.fixture
def searches(monkeypatch):
    made, real = [], matcher.pair_all
    monkeypatch.setattr(matcher, "pair_all", lambda *arguments: made.append(1) or real(*arguments))
    return made


LIGHT_EDITS = {
    "a few words": {"feeding": reworded(prose("Feeding", 200), 0.05)},
    "a new sentence": {"calves": prose("Calves", 200) + prose("more", 15)},
    "all of one line": {"tiny": "Give them straw."},
    "a small page": {"field1": prose("other", 12)},
}


@pytest.mark.parametrize("edit", LIGHT_EDITS)
@pytest.mark.parametrize("lost", [{}, {"scraps": None}], ids=["", "after a loss"])
def test_a_light_edit_commits_nothing_and_reads_no_other_page(twins, searches, edit, lost):
    twins.build(farm())
    twins.build(farm(**lost))
    committed, _ = twins.project.committed(), searches.clear()
    assert twins.build(farm(**lost, **LIGHT_EDITS[edit]))
    assert (twins.project.committed(), searches) == (committed, [])


def test_a_new_section_is_named_without_a_search(twins, searches):
    twins.build(farm())
    twins.build(farm(scraps=None))
    searches.clear()
    twins.build(farm(scraps=None, added=section("Grazing")))
    assert (twins.project.where("grazing"), searches) == ("live cows.html#grazing", [])


@pytest.mark.parametrize(
    "added", [section("Leftovers", text=prose("Scraps", 30)), section("Scraps", text=prose("Scraps", 15))]
)
def test_lost_content_is_found_when_it_is_added_elsewhere(twins, added):
    for edition in (farm(), farm(scraps=None), farm(scraps=None, added=added)):
        twins.build(edition)
    assert twins.project.where("scraps").startswith("moved cows.html#")


GRAVE_EDITS = {
    "a rewrite": ({}, {"housing": prose("other", 200)}),
    "much more text": ({}, {"scraps": prose("Scraps", 300)}),
    "two texts swapped": ({}, {"field1": prose(2, 10), "field2": prose(1, 10)}),
    "a lost text pasted": ({"scraps": None}, {"calves": prose("Calves", 200) + prose("Scraps", 30)}),
    "a teaser outgrown": ({}, {"teaser": prose("teaser", 125)}),
    "a heading without an id, quoted above it": ({}, {"calves": prose("Calves", 200) + " Milking"}),
    "a passage that becomes boilerplate": ({"notices": 5}, {"notices": 6}),
    "a passage that ceases to be": ({"notices": 6}, {"notices": 5}),
}


@pytest.mark.parametrize("edit", GRAVE_EDITS)
def test_an_edit_that_may_bear_on_names_gets_a_full_build(twins, edit):
    before, after = GRAVE_EDITS[edit]
    twins.build(farm(notices=before.get("notices", 0)))
    twins.build(farm(**before))
    assert not twins.build(farm(**before | after))


@pytest.mark.parametrize("seed", range(3))
def test_any_run_of_edits_ends_as_it_would_without_the_cache(twins, seed):
    rng, texts, quick = random.Random(seed), {}, 0
    usual = {name: prose(name.title(), 200) for name in ("feeding", "housing", "calves")}
    usual |= {"scraps": prose("Scraps", 30), "tiny": "Keep them dry.", "field1": prose(1, 10)}
    for turn in range(25):
        name, other = rng.sample(sorted(usual), 2)
        text = texts.get(name) or usual[name]
        light = [reworded(text, 0.1, turn), text + prose(turn, 12), usual[name]]
        texts[name] = rng.choice(
            [*light * 3, f"{text} {usual[other]}", usual[other], None if "1" not in name else ""]
        )
        quick += twins.build(farm(**texts))
    assert 5 <= quick < 24


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("animals", ["Cows Pigs", "Goats Pigs Cows"])
def test_a_stock_section_follows_the_one_that_it_is_under(project, has_ids, animals):
    def manual(animals):
        parts = (
            section(animal)
            + section("Example", f"example-{number}" * has_ids, "None.", rank=3)
            + section(f"{animal} code", rank=4)
            for number, animal in enumerate(animals.split())
        )
        return {"index.html": page("Farm", *parts)}

    project.publish(manual("Pigs Cows"))
    before = project.where("farm/pigs/example")
    project.publish(manual(animals))
    after = project.where("farm/pigs/example")
    assert after != before  # since it is now the second with that heading
    assert after == "moved index.html#example-1" or not has_ids


def test_a_private_file_that_is_deleted_is_lost(twins):
    files = farm() | {"notes.bak": "x", "notes.html": page("Notes", links("notes.bak"))}
    for settings in ("include: ['*.bak']", ""):
        for one in twins.both:
            one.configure(settings)
        twins.build(files)
    for one in twins.both:
        (one.site / "notes.bak").unlink()
    twins.build({})
    assert "notes.bak\tpath\tlost" in twins.project.file(".names").read_text()


def test_a_page_that_a_short_name_hides_is_matched_too(twins):
    files = farm() | {"a.html": page("A", head='<meta name="WebLinkerPublic" content="faq.html">')}
    twins.build(files)
    for text in (prose(1), prose(2)):
        assert not twins.build(files | {"faq.html": page("FAQ", section("Why", text=text))})


def test_notes_that_were_damaged_are_not_believed(twins):
    twins.build(farm())
    notes = twins.project.home / ".cache/DOCS.built.json"
    notes.write_text(notes.read_text().replace('"pages": 12', '"pages": 3'))
    assert not twins.build(farm())


def test_a_section_that_outlived_its_page_is_not_asked_about_with_it(project):
    home, pigs = {"index.html": page("Farm")}, {"pigs.html": page("Pigs")}
    project.publish(home | pigs | {"cows.html": page("Cows", section("Calves"))})
    project.publish(home | {"pigs.html": page("Pigs", section("Calves"))})
    project.publish(home | pigs)
    committed = project.committed()
    project.publish(home | pigs)
    assert project.committed() == committed


def test_a_page_that_redirects_does_not_count_as_lost_for_its_sections(project):
    pigs = {"index.html": page("Farm"), "pigs.html": page("Pigs")}
    project.publish(pigs | {"cows.html": page("Cows", section("Calves"))})
    project.publish(pigs | {"cows.html": stub("pigs.html")})
    asked = set(re.findall(r"ask=(\w+)", project.file(".names").read_text()))
    assert (project.where("calves"), asked) == ("lost", {"no"})
