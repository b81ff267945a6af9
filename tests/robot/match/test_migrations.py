"""Names follow their content to another generator, by addresses and links, and say when they are unsure."""

import pytest

from support.pages import page, prose, reworded, section

HOME = {"index.html": page("Home")}


def under_review(project):
    return {name for item in project.json("review", "DOCS") for name in item["names"]}


def test_a_section_that_became_a_page_does_not_go_to_its_entry_in_an_overview(project):
    def entry(name):
        return f'<h3><a href="Pig.{name}.html">pig_{name}</a></h3><p>{prose(name, 30)}'

    def own_page(name):
        text = f"{reworded(prose(name, 30), 0.2)} {prose([name])}"
        return {f"Pig.{name}.html": page(f"Pig.{name}", section("Description", text=text), intro="")}

    names = ("feed", "wash", "weigh")
    functions = (section(f"pig_{name} ()", id=f"pig-{name}", text=prose(name, 30)) for name in names)
    project.publish(HOME | {"pigs.html": page("Pigs", *functions)})
    overview = {"Pig.html": page("Pigs", *map(entry, names))}
    project.publish(HOME | overview | own_page("feed") | own_page("wash"))
    assert project.where("pigs.html#pig-feed", "pig-wash", "pig-weigh") == [
        "moved Pig.feed.html",
        "moved Pig.wash.html",
        "lost",
    ]


def test_a_short_name_follows_the_full_text_though_a_teaser_keeps_the_address(project):
    project.publish({"pigs.html": page("Pigs", section("Feeding"))})
    teaser = section("Feeding", text=f'{prose("Feeding", 20)} <a href="food.html">Read on</a>')
    project.publish({"pigs.html": page("Pigs", teaser), "food.html": page("Feeding")})
    assert project.where("feeding", "pigs.html#feeding") == ["moved food.html", "live pigs.html#feeding"]


def test_a_short_name_follows_its_text_past_a_note_of_where_it_went(project):
    project.publish({"pigs.html": page("Pigs", section("Feeding"))})
    note = section("Feeding", text='This is now told <a href="food.html">elsewhere</a>.')
    food = page("Food", intro=reworded(prose("Feeding"), 0.15))
    project.publish({"pigs.html": page("Pigs", note), "food.html": food})
    assert project.where("feeding") == "moved food.html"


def test_ids_that_are_spelt_anew_are_followed_with_no_text_in_common(project):
    def module(folder, joint, signature):
        ids = [(name, arity) for name in ("set_callback", "stop") for arity in (1, 2)]
        parts = (section(f"{n}({signature * a})", id=f"{n}{joint}{a}", text="") for n, a in ids)
        return {f"{folder}/heart.html": page("heart", *parts)}

    project.publish(HOME | module("kernel-8.5", "-", "Arg, "))
    project.publish(HOME | module("kernel-10.2", "/", "Term "), "--strict")
    assert (
        project.where("kernel-8.5/heart.html#set_callback-2") == "moved kernel-10.2/heart.html#set_callback/2"
    )


@pytest.mark.parametrize("articles", [150, 2010])
def test_numbered_sections_all_follow_when_one_is_put_before_them(project, articles):
    def law(subjects):
        parts = (
            section(f"Article {n}: {prose(s, 2)}", id=f"article-{n}", text=prose([s], 30))
            for n, s in enumerate(subjects, 1)
        )
        return {"law.html": page("Law", *parts)}

    project.publish(law(range(articles)))
    before = project.targets("short")
    project.publish(law(range(-1, articles)), "--strict")
    after = project.targets("short")
    numbers = [(old.split("-")[-1], after[name].split("-")[-1]) for name, old in before.items() if "#" in old]
    assert len(numbers) == articles
    assert [new for old, new in numbers if int(new) != int(old) + 1] == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            page("Drugs", section("Dosing piglets", text=f"Give 5 ml. {prose(1)}")),
            page("Drugs", section("Dosing bulls", text=f"Give 500 ml. {prose(1)}")),
        ),
        (
            page("Piglets", section("Dosing", text=f"Give 5 ml. {prose(1)}"), intro=prose(2)),
            page("Bulls", section("Dosing", text=f"Give 500 ml. {prose(1)}"), intro=prose(2)),
        ),
        (page("Dosing of farm animals", intro=prose(1, 11)), page("Dosing of farm animals", intro=prose(2))),
        (
            page("Drugs", section("Piglets"), section("Dosing", text=f"Give 5 ml. {prose(1)}", rank=3)),
            page("Drugs", section("Bulls"), section("Dosing", text=f"Give 500 ml. {prose(1)}", rank=3)),
        ),
        (
            page("Drugs", section("Dosing hydrochloric acid", text=f"Hydrochloric. {prose(1)}")),
            page("Drugs", section("Dosing hydrocyanic acid", text=f"Hydrocyanic. {prose(1)}")),
        ),
    ],
    ids=["another subject", "other numbers", "only a title", "another parent", "a word that starts alike"],
)
def test_a_near_copy_or_a_title_alone_is_never_sure(project, before, after):
    project.publish(HOME | {"a.html": before})
    dosing = [name for name, row in project.names().items() if row["description"].startswith("Dosing")]
    project.publish(HOME | {"b.html": after})
    assert dosing
    assert set(dosing) <= under_review(project)


def test_another_subject_at_a_numbered_address_is_never_sure(project):
    for animal, amount in (("piglets", 5), ("bulls", 500)):
        dosing = section(f"Dosing {animal}", id="id3", text=f"Give {amount} ml. {prose(1)}")
        project.publish({"a.html": page("Drugs", dosing)})
    assert "dosing-piglets" in under_review(project)


def test_a_function_keeps_its_name_when_its_text_goes_to_a_newer_one(project):
    project.publish({"api.html": page("API", section("to_number", text=prose(1)))})
    newer = section("to_numberx", text=reworded(prose(1), 0.05))
    project.publish(
        {"api.html": page("API", section("to_number", text="As to_numberx, but simpler."), newer)}
    )
    assert project.where("to_number") == "live api.html#to_number"


def test_a_named_spot_on_a_page_for_each_class_becomes_a_term_with_a_qualified_id(project):
    classes, methods = ("Pig", "Cow"), ("feed", "wash", "html_report")
    spots = "".join(f'<p><a name="{method}"></a>Undocumented' for method in methods)
    project.publish(HOME | {f"farm.html.{name}-class.html": page(f"Class {name}", spots) for name in classes})
    terms = (f'<dt id="farm.html.{name}.{method}">{method}()<dd>' for name in classes for method in methods)
    project.publish(HOME | {"farm.html.html": page("The farm module", "<dl>", *terms)})
    assert project.where("farm.html.Pig-class.html#feed", "farm.html.Cow-class.html#html_report") == [
        "moved farm.html.html#farm.html.Pig.feed",
        "moved farm.html.html#farm.html.Cow.html_report",
    ]


def test_a_retitled_section_that_was_edited_is_sure_while_its_subject_stays(project):
    text = f"Piglets need 5 ml. {prose(1)}"
    project.publish({"a.html": page("Drugs", section("Dosing piglets", text=text))})
    project.publish({"b.html": page("Drugs", section("Dosing the young", text=f"{text} Take care."))})
    assert under_review(project) == set()


def test_without_fingerprints_a_moved_page_is_followed_by_its_address_and_headings(project):
    pigs = page("Keeping pigs", section("Feeding"), section("Housing"))
    project.publish(HOME | {"pigs.html": pigs})
    project.file(".prints").unlink()
    project.publish(HOME | {"farm/pigs.html": pigs})
    assert project.where("pigs", "pigs.html#housing") == [
        "moved farm/pigs.html",
        "moved farm/pigs.html#housing",
    ]
    assert "pigs" in under_review(project)


def test_many_sections_that_lose_their_headings_are_found_in_their_page(project):
    project.publish(
        {"a.html": page("Pigs", *(section(f"Part {prose(n, 2)}", text=prose(n)) for n in range(60)))}
    )
    project.publish({"a.html": page("Pigs", *(f"<p>{prose(n)}" for n in range(60)))})
    assert set(project.targets("short").values()) == {"a.html"}
    assert "lost" not in {row["state"] for row in project.names().values()}


def test_sections_in_unclosed_boxes_are_followed_in_a_tree_of_bounded_depth(project):
    def unclosed(change):
        parts = (
            f"<div>{section(f'Part {prose(n, 2)}', text=reworded(prose(n), change))}" for n in range(450)
        )
        return page("Long", *parts)

    project.publish({"a.html": unclosed(0)})
    project.publish({"b.html": unclosed(0.02)}, "--strict")
    rows = [line.split("\t") for line in project.file(".prints").read_text().splitlines() if "\t" in line]
    assert len([row for row in rows if row[7:] and row[7]]) <= 12
