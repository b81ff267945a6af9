"""`lrn review` in a terminal."""

import pytest

from support.pages import page, prose, reworded, section

CARE = {"care.html": page("Care", section("Diet"), section("Sties"))}
BEFORE = CARE | {
    "cows.html": page("Cows", section("Milking"), section("Grazing")),
    "pigs.html": page("Pigs", section("Feeding"), section("Breeds")),
}
AFTER = CARE | {
    "pigs.html": page("Pigs", section("Kinds", text=reworded(prose("Breeds"), 0.3))),
    "food.html": page("Food", section("Feeding", text=prose(1))),
}


@pytest.fixture
def project(project):
    project.publish(BEFORE)
    project.publish(AFTER)
    return project


def review(project, *answers):
    return project.run("review", "DOCS", input="".join(f"{answer}\n" for answer in answers))


def test_it_shows_old_beside_new_with_the_reason_and_the_same_count_as_the_build(project):
    shown = review(project).stdout
    count = "3 decisions (2 lost, 1 unsure)"
    assert count in shown
    assert count in project.build().stdout
    for text in (
        "1 of 3: cows.html",
        "cows.html#milking",
        "The doubt is",
        prose("Breeds", 4)[:-1],
        prose(1, 4)[:-1],
    ):
        assert text in shown


def test_keys_retire_accept_and_skip(project):
    result = review(project, "r", "s", "a")
    assert "Retired 6 names." in result.stdout
    assert project.where("cows", "milking", "feeding", "breeds") == [
        "gone",
        "gone",
        "lost",
        "moved pigs.html#kinds",
    ]
    review(project, "a")
    project.build("--strict")
    assert project.where("feeding") == "moved food.html#feeding"
    assert "nothing to review" in review(project).stdout


def test_a_typo_keeps_the_question_and_a_search_offers_places(project, serve):
    result = review(project, "nowhere", "/care sties", "1", "q")
    assert "the site has no nowhere" in result.stderr
    assert project.where("cows.html", "milking") == ["moved care.html#sties", "lost"]
    assert len(project.json("review", "DOCS")) == 2
    assert "Sties" in serve().get("/lrn/DOCS/milking").text


def test_binding_a_section_leaves_one_below_it_with_a_candidate_of_its_own_to_be_asked_about(project):
    other = project.sibling("OTHER")
    rewritten = (section(heading, text=prose([heading])) for heading in ("Milking", "Cows"))
    other.publish(CARE | {"a.html": page("Farm", section("Cows"), section("Milking", rank=3))})
    other.publish(CARE | {"a.html": page("Farm"), "x.html": page("More", *rewritten)})
    [item] = other.json("review", "OTHER")
    assert {"cows", "milking"} <= set(item["names"])
    other.run("review", "OTHER", input="care.html\nq\n")
    assert [item["name"] for item in other.json("review", "OTHER")] == ["milking"]


def test_each_section_of_an_event_can_be_decided_alone(project):
    review(project, "e", "s", "r", "diet", "q")
    assert project.where("cows", "grazing", "milking") == ["lost", "gone", "moved care.html#diet"]


def test_decisions_can_be_undone_even_after_the_last(project):
    before = project.json("review", "DOCS"), project.names()
    assert review(project, "r", "1", "r", "u", "u", "u", "u").stdout.count("Undone.") == 3
    assert (project.json("review", "DOCS"), project.names()) == before


def test_a_place_that_has_gone_since_the_build_is_not_accepted(project):
    project.write({"pigs.html": page("Pigs")})
    assert "the site no longer has pigs.html#kinds" in review(project, "s", "s", "a").stderr
    assert len(project.json("review", "DOCS")) == 3


def test_other_questions_keep_their_candidates(project):
    def candidates():
        [item] = (item for item in project.json("review", "DOCS") if item["name"] == "feeding")
        return [one["target"] for one in item["candidates"]]

    before = candidates()
    [short] = (name for name, target in project.targets("short").items() if target == "food.html#feeding")
    project.run("bind", "DOCS", short, "diet")
    assert candidates() == before


def test_a_lost_pin_says_what_to_edit(project):
    project.configure("names:\n  Food: food.html")
    project.build()
    project.publish(CARE | {"pigs.html": AFTER["pigs.html"]})
    before = project.committed()
    result = review(project, "r")
    assert "Food is pinned. Edit or remove line 3 of" in result.stdout
    assert project.committed() == before
