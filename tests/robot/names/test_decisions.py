"""`lrn bind`, `retire`, `forget` and `review`."""

import pytest

from support.pages import page, prose, section, stub

BEFORE = {"pigs.html": page("Pigs", section("Feeding"), section("Housing"), section("Breeds"))}
AFTER = {
    "pigs.html": page("Pigs", section("Breeds")),
    "care.html": page("Care", section("Diet"), section("Sties")),
}


@pytest.fixture
def project(project):
    project.publish(BEFORE)
    project.publish(AFTER)
    return project


@pytest.mark.parametrize("name", ["feeding", "FEEDING", "pigs.html#feeding", "*feed*"])
@pytest.mark.parametrize("target", ["care.html#diet", "diet"])
def test_a_binding_takes_a_sections_names_together_and_follows_its_new_content(project, name, target):
    project.run("bind", "DOCS", name, target)
    assert project.where("feeding", "pigs.html#feeding", "housing") == ["moved care.html#diet"] * 2 + ["lost"]
    project.publish(
        {
            "pigs.html": AFTER["pigs.html"],
            "z.html": AFTER["care.html"],
            "back.html": page("Back", section("Feeding")),
        }
    )
    assert project.where("feeding", "pigs.html#feeding") == ["moved z.html#diet"] * 2


def test_correcting_a_binding_leaves_the_first_targets_own_names(project):
    project.run("bind", "DOCS", "feeding", "sties")
    project.run("bind", "DOCS", "feeding", "https://pigs.example/food")
    project.build()
    assert project.where("pigs.html#feeding", "sties") == [
        "moved https://pigs.example/food",
        "live care.html#sties",
    ]


def test_a_name_can_be_bound_to_a_page_that_is_not_built_yet(project):
    project.write({"new.html": page("New", section("Barns"))})
    project.run("bind", "DOCS", "housing", "new.html#barns")
    project.build()
    project.publish(AFTER | {"newer.html": page("New", section("Barns"))})
    assert project.where("housing") == "moved newer.html#barns"


def test_a_star_carries_over_from_the_pattern_to_the_target(project):
    project.write({"new.html": page("New", section("Aa", id="feeding"), section("Bb", id="housing"))})
    result = project.run("bind", "DOCS", "pigs.html#*ing", "new.html#*ing")
    assert project.where("feeding", "housing") == ["moved new.html#feeding", "moved new.html#housing"]
    assert len(result.stdout.splitlines()) == 4


def test_a_binding_beats_a_redirect_stub(project):
    project.publish(AFTER | {"pigs.html": stub("care.html")})
    project.run("bind", "DOCS", "pigs.html", "care.html#sties")
    project.build()
    assert project.where("pigs.html", "pigs") == ["moved care.html#sties"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bind", "feding", "diet"], "DOCS has no name feding. Did you mean feeding"),
        (
            ["bind", "feeding", "care.html#deit"],
            "the site has no care.html#deit. Did you mean care.html#diet",
        ),
        (["bind", "feeding", "javascript:alert(1)"], "is not a path below the base"),
        (["bind", "feeding", "housing"], "the site has no housing"),
        (["bind", "Food", "diet"], "DOCS.yaml:3: Food is pinned here"),
        (["forget", "Food"], "DOCS.yaml:3: Food is pinned here"),
        (["retire", "care.html"], "care.html still exists"),
    ],
)
def test_a_decision_that_cannot_hold_is_refused(project, arguments, message):
    project.configure("names:\n  Food: care.html")
    before = project.committed()
    assert message in project.run(arguments[0], "DOCS", *arguments[1:], status=2).stderr
    assert project.committed() == before


def test_a_retired_name_stays_gone_unless_its_own_address_returns(project):
    project.run("retire", "DOCS", "feeding")
    project.run("retire", "DOCS", "breeds")
    project.publish(AFTER | BEFORE)
    assert project.where("feeding", "breeds", "pigs.html#feeding") == [
        "gone",
        "gone",
        "live pigs.html#feeding",
    ]
    assert "pigs.html#breeds" not in project.targets("short").values()


def test_forget_erases_the_name_and_its_fingerprint(project):
    project.run("forget", "DOCS", "*feeding")
    assert b"eeding" not in b"".join(project.committed())
    project.build()
    assert project.where("housing") == "lost"
    assert "feeding" not in project.names()


def test_retiring_an_old_anchor_of_a_page_spares_its_live_names(project):
    def titled(id):
        return {"home.html": f"<h1 id={id}>Home</h1>{prose('Home')}"}

    project.publish(titled("start"))
    project.publish(titled("home-page"))
    project.run("retire", "DOCS", "home.html#start")
    assert project.where("home.html#start", "home") == ["gone", "live home.html"]


def test_a_pattern_can_be_tried_first_and_kept_to_lost_names(project):
    project.run("bind", "DOCS", "feeding", "diet")
    before = project.committed()
    assert len(project.json("retire", "DOCS", "pigs.html#*", "--dry-run")) == 4
    assert project.committed() == before
    project.run("retire", "DOCS", "pigs.html#*", "--lost")
    assert project.where("feeding", "housing") == ["moved care.html#diet", "gone"]


def test_a_frozen_build_offers_candidates_that_have_no_names_yet(project):
    copies = {f"{name}.html": page(name, section("Breeds")) for name in ("ash", "elm")}
    project.publish(AFTER | copies | {"pigs.html": page("Pigs")}, "--frozen")
    assert project.json("review", "DOCS")[0]["candidates"][0]["target"] == "ash.html#breeds"
    project.run("review", "DOCS", input="1\n")
    project.build()
    assert project.where("breeds") == "moved ash.html#breeds"
