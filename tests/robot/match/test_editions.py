"""Names through a history of builds: rollbacks, versions side by side, stale output, reused addresses."""

import pytest

from support.pages import links, page, prose, reworded, section

FEEDING, HOUSING, BREEDS = (section(heading) for heading in ("Feeding", "Housing", "Breeds"))
HOME = {"index.html": page("Home")}
PIGS = HOME | {"pigs.html": page("Pigs", FEEDING, HOUSING, BREEDS)}


def answers(project):
    return {name: (row["state"], row["target"]) for name, row in project.names().items()}


def test_a_rollback_gives_each_edition_its_answers_back_and_mints_nothing(project):
    # The first section grows so much that its fingerprint could not find the short text again.
    first = HOME | {"a.html": page("Pigs", section("Feeding"), HOUSING, BREEDS)}
    grown = section("Diet", text=prose("Feeding") + prose("more", 3000))
    second = HOME | {"b.html": page("Swine", BREEDS, f"<p>{prose('Housing')}", intro=prose("Pigs"))}
    second |= {"c.html": page("Food", grown)}
    seen = []
    for edition in (first, second, first, second, first):
        project.publish(edition)
        seen.append(answers(project))
    assert [seen[1][name] for name in ("feeding", "housing")] == [
        ("moved", "c.html#diet"),
        ("moved", "b.html#breeds"),
    ]
    assert seen[2].items() >= seen[0].items()
    assert seen[2].keys() == seen[1].keys()
    assert (seen[3], seen[4]) == (seen[1], seen[2])


def test_a_rollback_does_not_clear_a_doubt(project):
    second = HOME | {"b.html": page("Farm", section("Diet", text=reworded(prose("Feeding"), 0.25)))}
    for edition in (PIGS, second, PIGS, second):
        project.publish(edition)
    [item] = (item for item in project.json("review", "DOCS") if "feeding" in item["names"])
    assert item["state"] == "moved"


def test_a_page_that_comes_back_beside_its_successor_is_only_a_copy(project):
    project.publish(PIGS)
    project.publish(HOME | {"swine.html": PIGS["pigs.html"]})
    project.publish(PIGS | {"swine.html": page("Pigs", FEEDING, HOUSING, BREEDS, "<p>An edit.")})
    assert project.where("feeding") == "moved swine.html#feeding"


def test_names_stay_with_an_edited_page_when_its_old_text_is_archived_as_a_version(project):
    project.publish(PIGS)
    edited = page("Pigs", section("Feeding", text=reworded(prose("Feeding"), 0.2)), HOUSING, BREEDS)
    project.publish(HOME | {"pigs.html": edited, "v1/pigs.html": PIGS["pigs.html"]})
    assert project.where("pigs", "feeding") == ["live pigs.html", "live pigs.html#feeding"]


def test_a_name_stays_at_its_address_if_two_other_places_are_as_good(project):
    project.publish(PIGS)
    copies = {f"{name}.html": page(name, FEEDING) for name in ("ash", "elm")}
    project.publish(
        HOME | copies | {"pigs.html": page("Pigs", section("Feeding", text=links(*copies)), HOUSING, BREEDS)}
    )
    assert project.where("feeding") == "live pigs.html#feeding"


def test_links_into_latest_stay_there_when_it_becomes_a_copy_of_a_new_version(project):
    def version(folder, prefix, change):
        def text(seed):
            return reworded(prose(seed), change)

        return {
            f"{folder}/{prefix}{tree}.html": page(tree, section("Use", text=text(tree)), intro=text([tree]))
            for tree in ("ash", "beech", "cedar")
        }

    project.publish(HOME | version("v1", "", 0) | version("latest", "", 0))
    renamed = version("v2", "trees/about-", 0.1) | version("latest", "trees/about-", 0.1)
    project.publish(HOME | version("v1", "", 0) | renamed, "--strict")
    assert project.where("latest/ash.html", "latest/cedar.html#use", "v1/ash.html") == [
        "moved latest/trees/about-ash.html",
        "moved latest/trees/about-cedar.html#use",
        "live v1/ash.html",
    ]


@pytest.mark.parametrize("title", ["Pigs", "Swine"])
def test_names_end_at_a_renamed_and_edited_page_once_stale_output_is_cleaned(project, title):
    def renamed(change):
        parts = (section(h, text=reworded(prose(h), change)) for h in ("Feeding", "Housing", "Breeds"))
        return {"swine.html": page(title, *parts, intro=prose("Pigs"))}

    project.publish(PIGS)
    project.publish(PIGS | renamed(0.05))
    project.publish(HOME | renamed(0.1), "--strict")
    assert project.where("pigs.html", "housing") == ["moved swine.html", "moved swine.html#housing"]


def test_a_stale_page_follows_its_sections_though_it_was_retitled_and_edited(project):
    swine = {"swine.html": page("Swine", FEEDING, HOUSING, BREEDS, intro=reworded(prose("Pigs"), 0.05))}
    for edition in (PIGS, PIGS | swine, HOME | swine):
        project.publish(edition)
    assert project.where("pigs") == "moved swine.html"


def test_a_copy_that_format_1_knew_for_a_later_one_is_still_followed(project):
    """The files are as the first release wrote them, after `swine.html` had been added beside `pigs.html`."""
    project.file(".names").write_text(
        "# weblinker names 1\n"
        "pigs\tshort\tlive\tpigs.html\tPigs\tgnrNJet\t2026-12-30\n"
        "pigs.html\tpath\tlive\tpigs.html\tPigs\tgnrNJet\t2026-12-30\n"
        "swine\tshort\tlive\tswine.html\tPigs\t6icHAOR\t2026-12-30\n"
        "swine.html\tpath\tlive\tswine.html\tPigs\t6icHAOR\t2026-12-30\n"
        "# end\n"
    )
    project.file(".prints").write_text(
        "# weblinker prints 1\n"
        "6icHAOR\tp\tjfVTiq\tPigs\t2\tJXG/kjiG\tjiQ10z8a9kMh\n"
        "gnrNJet\tp\tjfVTiq\tPigs\t2\tJXG/kjiG\tjiQ10z8a9kMh\n"
        "# end\n"
    )
    project.publish({"swine.html": "<h1>Pigs</h1><p>They eat scraps."})
    assert project.where("pigs", "pigs.html") == ["moved swine.html"] * 2


def test_a_section_that_was_copied_in_one_build_and_deleted_in_the_next_follows_the_copy(project):
    food = {"food.html": page("Food", FEEDING)}
    project.publish(PIGS)
    project.publish(PIGS | food)
    project.publish(HOME | food | {"pigs.html": page("Pigs", HOUSING, BREEDS)}, "--strict")
    assert project.where("pigs.html#feeding") == "moved food.html#feeding"


def test_a_later_page_from_the_same_template_is_no_copy(project):
    def dosing(animal, amount):
        return {f"{animal}.html": page(f"Dosing {animal}", intro=f"Give {animal} {amount} ml. {prose(1)}")}

    project.publish(HOME | dosing("piglets", 5))
    project.publish(HOME | dosing("piglets", 5) | dosing("bulls", 500))
    project.publish(HOME | dosing("bulls", 500))
    assert project.where("piglets.html") == "lost"


@pytest.mark.parametrize("path", ["pigs.html", "node1.html"])
def test_a_split_page_that_keeps_only_links_keeps_its_short_name(project, path):
    project.publish({path: page("Pigs", FEEDING, HOUSING, BREEDS)})
    parts = {f"{name.lower()}.html": page(name) for name in ("Feeding", "Housing", "Breeds")}
    project.publish(parts | {path: page("All about swine", links(*parts), intro="")}, "--strict")
    assert project.where("pigs", "feeding") == [f"live {path}", "moved feeding.html"]


def test_the_sections_of_a_translated_page_are_offered_that_page(project):
    project.publish(PIGS)
    project.publish(HOME | {"pigs.html": page("Schweine", section("Futter"), section("Stall"))})
    offers = [[one["target"] for one in item["candidates"]] for item in project.json("review", "DOCS")]
    assert offers == [["pigs.html"]]
    assert [one["target"] for one in project.json("build")[1]["candidates"]] == ["pigs.html"]


def downloads(**files):
    items = "".join(f'<h2>{title}</h2><a href="{file}">Download</a>' for title, file in files.items())
    return {"index.html": page("Home", items)} | {file: f"made as {file}" for file in files.values()}


def test_a_regenerated_file_follows_its_name_and_the_links_to_it(project):
    project.publish(downloads(Manual="manual.pdf", Prices="prices.pdf", Map="map.pdf"))
    project.publish(downloads(Manual="files/user-manual.pdf", Prices="pdf/prices.pdf", Jobs="jobs.pdf"))
    assert project.where("manual.pdf", "prices.pdf", "map.pdf") == [
        "moved files/user-manual.pdf",
        "moved pdf/prices.pdf",
        "lost",
    ]


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [("a-3fa9c1d2e.pdf", "a-77b0c4f19.pdf", "moved"), ("a-2023.pdf", "a-2024.pdf", "lost")],
)
def test_a_digest_in_a_files_name_may_change_but_not_a_number(project, before, after, outcome):
    project.publish(downloads(Report=before))
    project.publish(downloads(Report=after))
    assert project.names()[before]["state"] == outcome


def test_the_reason_for_a_binding_stays_through_later_builds(project):
    def reasons():
        return [project.names()[name]["why"] for name in ("feeding", "pigs.html#feeding", "housing")]

    farm = page("Farm", section("Diet", text=reworded(prose("Feeding"), 0.25)), section("Sheds"))
    project.publish(PIGS)
    project.publish(HOME | {"farm.html": farm})
    project.run("bind", "DOCS", "housing", "farm.html#sheds")
    before = reasons()
    project.publish(HOME | {"farm.html": farm, "more.html": page("More")})
    assert reasons() == before
    project.publish(HOME | {"moved.html": farm})
    assert reasons()[-1] == "bound by the author"
    assert "word for word" not in "".join(reasons())


def test_an_address_that_now_holds_other_content_is_reported(project):
    def manual(*subjects):
        parts = (section(f"2.{n} - {s}", id=f"2.{n}", text=prose(s)) for n, s in enumerate(subjects, 1))
        return {"manual.html": page("Manual", *parts)}

    project.publish(manual("Values", "Errors", "Loops", "Tables"))
    project.replace(manual("Values", "Scopes", "Errors", "Tables"))
    shown = project.build("--dry-run").stdout
    assert "manual.html#2.2 is now “2.2 - Scopes”; “2.2 - Errors” went to manual.html#2.3" in shown
    events = [event for event in project.json("build") if event["event"] == "reused"]
    assert [(event["name"], event["formerly"], event["went"]) for event in events] == [
        ("manual.html#2.2", "2.2 - Errors", "manual.html#2.3"),
        ("manual.html#2.3", "2.3 - Loops", ""),
    ]
    assert "reused" not in [event["event"] for event in project.json("build")]


def test_an_id_that_passes_to_another_section_with_the_same_heading_is_reported(project):
    def animal(name, id):
        return section(name) + section("Example", id=id, text=prose([name]), rank=3)

    project.publish({"a.html": page("Pets", animal("Cats", "example"), animal("Dogs", "example_1"))})
    project.replace({"a.html": page("Pets", section("Cats"), animal("Dogs", "example"))})
    assert [event["name"] for event in project.json("build") if event["event"] == "reused"] == [
        "a.html#example"
    ]


def test_a_rewrite_in_place_or_a_move_back_is_no_reuse(project):
    project.publish(PIGS)
    rewritten = HOME | {
        "pigs.html": page("Pigs", section("Feeding", text=prose(1)), HOUSING, prose("Breeds"))
    }
    for edition in (rewritten, PIGS):
        project.replace(edition)
        assert "reused" not in [event["event"] for event in project.json("build")]
