"""Names follow their content, and never other content."""

from itertools import pairwise

import pytest

from support.pages import links, page, prose, reworded, section, stub

FEEDING, HOUSING, BREEDS = (section(heading) for heading in ("Feeding", "Housing", "Breeds"))
HOME = {"index.html": page("Home")}
PIGS = HOME | {"pigs.html": page("Pigs", FEEDING, HOUSING, BREEDS)}


def test_a_renamed_page_with_reworded_headings_and_text(project):
    project.publish(PIGS)
    diet = section("Diet", text=reworded(prose("Feeding"), 0.2))
    result = project.publish(
        HOME | {"farm/swine.html": page("Swine", diet, HOUSING, BREEDS, intro=prose("Pigs"))}, "--strict"
    )
    assert project.where("pigs.html", "pigs") == ["moved farm/swine.html"] * 2
    assert project.where("pigs.html#feeding", "feeding") == ["moved farm/swine.html#diet"] * 2
    assert "feeding, pigs.html#feeding -> farm/swine.html#diet (about" in result.stdout
    assert "diet" not in project.names()


def test_a_page_is_split_and_a_section_becomes_a_page(project):
    project.publish(PIGS)
    project.publish(
        HOME
        | {"pigs.html": page("Pigs", BREEDS), "food.html": page("Feeding"), "x.html": page("Other", HOUSING)}
    )
    assert project.where("feeding", "housing", "breeds") == [
        "moved food.html",
        "moved x.html#housing",
        "live pigs.html#breeds",
    ]


def test_pages_are_merged_and_become_sections(project):
    project.publish(PIGS | {"cows.html": page("Cows", section("Milking"))})
    project.publish(
        HOME | {"all.html": page("Animals", section("Pigs"), section("Cows"), section("Milking", rank=3))}
    )
    assert project.where("pigs.html", "cows", "milking") == [
        "moved all.html#pigs",
        "moved all.html#cows",
        "moved all.html#milking",
    ]


def test_a_section_that_lost_its_heading_is_found_in_its_host_and_returns(project):
    project.publish(PIGS)
    project.publish(HOME | {"pigs.html": page("Pigs", FEEDING, f"<p>{prose('Housing')}</p>", BREEDS)})
    assert project.where("housing", "feeding") == ["moved pigs.html#feeding", "live pigs.html#feeding"]
    project.publish(PIGS)
    assert project.where("housing") == "live pigs.html#housing"


def test_a_short_name_follows_its_content_when_pages_are_renumbered(project):
    def numbered(*titles):
        pages = (page(title, section("Usage", id="s1", text=prose(title + "!"))) for title in titles)
        return {f"node{number}.html": text for number, text in enumerate(pages, 1)}

    project.publish(numbered("Ash", "Beech", "Cedar"))
    project.publish(numbered("Oak", "Ash", "Cedar"))
    assert project.where("ash", "ash/usage", "cedar") == [
        "moved node2.html",
        "moved node2.html#s1",
        "live node3.html",
    ]
    assert project.where("beech", "beech/usage") == ["lost", "lost"]
    assert project.names()["node1.html"]["description"] == "Oak"
    assert project.where("node1.html", "node2.html#s1") == ["live node1.html", "live node2.html#s1"]


@pytest.mark.parametrize("path", ["pigs.html", "p1.html"])
def test_a_section_rewritten_in_place_keeps_its_name(project, path):
    project.publish({path: page("Pigs", FEEDING)})
    project.publish(
        {path: page("Pigs", section("Feeding", text=prose("new")), intro=prose("newer"))}, "--strict"
    )
    assert set(project.targets("short")) == {"pigs", "feeding"}


@pytest.mark.parametrize(
    "after",
    [
        {
            "pigs.html": page("Pigs", HOUSING, BREEDS),
            "cows.html": page("Cows", section("Feeding", text=prose(1))),
        },
        {"pigs.html": page("Pigs", section("Slaughter"), HOUSING, BREEDS)},
        {
            "pigs.html": page("Pigs", HOUSING, BREEDS, links("x.html")),
            "toc.html": page("Contents", "<p>Feeding</p>"),
        },
        {
            "pigs.html": page("Pigs", HOUSING, BREEDS),
            "a.html": page("Aa", FEEDING),
            "b.html": page("Bb", FEEDING),
        },
    ],
    ids=["same heading elsewhere", "replaced in place", "only mentioned", "two equal copies"],
)
def test_a_name_is_lost_rather_than_guessed(project, after):
    project.publish(PIGS)
    project.publish(HOME | after)
    assert project.where("feeding", "pigs.html#feeding") == ["lost", "lost"]


def test_a_near_copy_that_was_always_there_is_not_the_deleted_page(project):
    twin = {
        "hogs.html": page(
            "Hogs", section("Hog food", text=reworded(prose("Feeding"), 0.05)), intro=prose("Pigs")
        )
    }
    project.publish(PIGS | twin)
    project.publish(HOME | twin)
    assert project.where("pigs", "feeding") == ["lost", "lost"]


def test_another_release_is_not_this_one_however_alike(project):
    def notes(version):
        changes = section("Changes", text=f"{prose('stock')} Since {version}.")
        return {
            f"release-{version}.html": page(
                f"Release {version}", changes, intro=f"{prose('intro')} {version}"
            )
        }

    project.publish(HOME | notes("1.2"))
    project.publish(HOME | notes("1.3"))
    assert project.where("release-1.2.html", "changes") == ["lost", "lost"]


def test_a_version_in_every_title_is_no_obstacle(project):
    def site(folder, version):
        names = ("ash", "beech", "cedar", "elm", "fir")
        return {
            f"{folder}/{n}.html": page(f"{n} {version}", intro=reworded(prose(n), 0.1, folder)) for n in names
        }

    project.publish(site("a", "1.0"))
    project.publish(site("b", "2.0"), "--strict")
    assert project.where("a/elm.html") == "moved b/elm.html"


def test_text_without_spaces_is_followed(project):
    text = "".join(chr(0x4E00 + ord(a) * 20 + ord(b)) for a, b in zip(prose(1), prose(2), strict=False))
    project.publish(HOME | {"a.html": page("甲", section("安装", id="s1", text=text))})
    project.publish(HOME | {"b.html": page("乙", section("部署", id="s9", text="前言" + text[20:]))})
    assert project.where("安装") == "moved b.html#s9"


def test_an_old_style_anchor_follows_the_text_after_it(project):
    ash, beech = (f"<p><a name={name}></a><b>{name}</b> {prose(name)}" for name in ("ash", "beech"))
    project.publish({"a.html": page("Trees", ash, beech)})
    project.publish(
        {"a.html": page("Trees", ash), "b.html": page("More", beech.replace("name=beech", "name=n2"))}
    )
    assert project.where("a.html#beech") == "moved b.html#n2"


def test_gradual_rewriting_is_followed_to_a_text_with_next_to_nothing_in_common(project):
    text = prose("Feeding", 120)
    project.publish(HOME | {"p0.html": page("Start", section("Feeding", text=text))})
    for step in range(1, 21):
        text = reworded(text, 0.15, seed=step)
        heading = prose(step // 2, 3)  # it changes in one build, and the page in the next
        number = (step + 1) // 2
        project.publish(
            HOME | {f"p{number}.html": page(prose(-number, 3), section(heading, id="s1", text=text))}
        )
    assert len(set(pairwise(text.split())) & set(pairwise(prose("Feeding", 120).split()))) < 10
    assert project.where("feeding", "p3.html#s1") == ["moved p10.html#s1"] * 2


def test_a_rename_is_followed_although_stale_output_kept_the_old_page_for_a_while(project):
    project.publish(PIGS)
    project.publish(PIGS | {"farm/pigs.html": PIGS["pigs.html"]})
    project.publish(HOME | {"farm/pigs.html": PIGS["pigs.html"]}, "--strict")
    assert project.where("pigs.html", "feeding") == ["moved farm/pigs.html", "moved farm/pigs.html#feeding"]


def test_a_stub_at_a_former_address_says_nothing_about_the_latest_one(project):
    project.publish(HOME | {"a.html": page("Pigs")})
    project.publish(HOME | {"b.html": page("Pigs")})
    project.publish(HOME | {"b.html": page("Pigs"), "a.html": stub("index.html")})
    project.publish(HOME | {"a.html": stub("index.html")})
    project.build()
    assert project.where("a.html", "b.html") == ["moved index.html", "lost"]


def test_a_stub_that_leads_nowhere_leaves_the_matter_to_the_content(project):
    project.publish(PIGS)
    project.publish(HOME | {"pigs.html": stub("/docs/new/swine.html"), "new/swine.html": PIGS["pigs.html"]})
    assert project.where("pigs.html", "pigs") == ["moved new/swine.html"] * 2


def test_a_stub_with_the_sites_full_url_needs_site(project):
    files = HOME | {"pigs.html": stub("https://farm.example/docs/swine.html"), "swine.html": page("Swine")}
    assert "give its address as `site:`" in project.publish(files).stderr
    project.configure("site: https://farm.example/docs/")
    project.build("--strict")
    assert project.where("pigs.html") == "moved swine.html"


def test_a_mark_that_stayed_behind_does_not_hold_its_name_back(project):
    head = '<meta name="WebLinkerPublic" content="Feeding">'
    project.publish({"a.html": page("Aa", FEEDING, head=head)})
    project.publish({"a.html": page("Aa", head=head), "b.html": page("Bb", FEEDING)})
    project.build()
    assert project.where("Feeding") == "moved b.html#feeding"


def test_a_pin_never_hides_a_file(project):
    project.configure("names: {pigs.html: 'pigs.html#feeding'}")
    assert "has no effect while a file has that address" in project.publish(PIGS).stderr
    assert project.where("pigs.html") == "live pigs.html"


def test_a_move_and_a_move_back(project):
    project.publish(PIGS)
    project.publish(HOME | {"swine.html": PIGS["pigs.html"]})
    project.publish(PIGS)
    assert project.where("pigs.html", "feeding", "swine.html") == [
        "live pigs.html",
        "live pigs.html#feeding",
        "moved pigs.html",
    ]


def test_deleted_content_revives_elsewhere_three_builds_later(project):
    project.publish(PIGS)
    for title in ("Ash", "Beech", "Cedar"):
        project.publish(HOME | {f"{title}.html": page(title)})
    assert project.where("feeding") == "lost"
    project.publish(HOME | {"back.html": page("Pigs", section("Diet", text=reworded(prose("Feeding"), 0.1)))})
    assert project.where("pigs.html", "feeding", "housing") == [
        "moved back.html",
        "moved back.html#diet",
        "lost",
    ]


def test_a_redirect_stub_comes_before_the_robots_own_opinion(project):
    project.publish(PIGS)
    rewritten = page("Swine", section("Feeding", text=prose(9)))
    project.publish(
        HOME
        | {
            "pigs.html": stub("hop.html"),
            "hop.html": stub("swine.html"),
            "swine.html": rewritten,
            "copy.html": page("Pigs"),
        }
    )
    assert project.where("pigs.html", "pigs", "feeding") == [
        "moved swine.html",
        "moved swine.html",
        "moved swine.html#feeding",
    ]
    project.publish(HOME | {"last.html": rewritten, "copy.html": page("Pigs")})
    assert project.where("pigs.html", "hop.html", "pigs") == ["moved last.html"] * 3


def test_a_stub_may_lead_to_another_site_but_not_in_a_circle(project):
    project.publish(PIGS | {"cows.html": page("Cows")})
    result = project.publish(
        HOME
        | {
            "pigs.html": stub("https://pigs.example/"),
            "cows.html": stub("x.html"),
            "x.html": stub("cows.html"),
        }
    )
    assert project.where("pigs.html", "pigs", "cows.html") == ["moved https://pigs.example/"] * 2 + ["lost"]
    assert "run in a circle" in result.stderr


def test_a_marked_name_goes_where_its_mark_goes(project):
    head = '<meta name="WebLinkerPublic" content="Food">'
    project.publish({"a.html": page("Aa", section("Old", id="food"), head=head)})
    project.publish(
        {
            "a.html": page("Aa", section("Old", id="food")),
            "b.html": page("Bb", section("New", id="FOOD"), head=head),
        }
    )
    assert project.where("Food", "a.html#food") == ["moved b.html#FOOD", "live a.html#food"]


def test_files_are_followed_by_digest(project):
    project.publish(
        {
            "index.html": page("Home", links("a.pdf", "b.pdf", "c.pdf")),
            "a.pdf": "A",
            "b.pdf": "B",
            "c.pdf": "C",
        }
    )
    project.publish(
        {"index.html": page("Home", links("x/z.pdf", "d.pdf")), "x/z.pdf": "A", "b.pdf": "B2", "d.pdf": "D"}
    )
    assert project.where("a.pdf", "b.pdf", "c.pdf") == ["moved x/z.pdf", "live b.pdf", "lost"]


def test_a_pin_follows_its_content_until_it_is_edited_or_removed(project):
    project.configure("names: {Food: 'pigs.html#feeding'}")
    project.publish(PIGS)
    project.publish(HOME | {"swine.html": PIGS["pigs.html"]}, "--strict")
    assert project.where("Food") == "moved swine.html#feeding"
    project.configure("names: {Food: 'swine.html#breeds'}")
    project.publish(PIGS)
    assert project.where("Food") == "moved pigs.html#breeds"
    project.configure()
    project.build()
    project.build()
    assert project.where("Food") == "lost"


def test_a_pin_to_nothing_is_an_error_with_its_line(project):
    project.configure("names:\n  Food: pigs.html#nothing")
    project.write(PIGS)
    assert "DOCS.yaml:3: Food is pinned to pigs.html#nothing" in project.build(status=1).stderr
    project.write({"pigs.html": page("Pigs", section("Nothing"))})
    project.build()
    assert project.where("Food") == "live pigs.html#nothing"


def test_the_anchors_of_a_theme_go_with_their_page(project):
    dialog = '<div id="modal"><h4 id="label">Search</h4></div>'
    project.publish(
        {f"{name}.html": f"<main>{page(name)}</main>{dialog}" for name in ("ash", "beech", "elm")}
    )
    project.publish({f"{name}.html": page(name) for name in ("ash", "beech")})
    assert project.where("ash.html#label", "elm.html#modal") == ["moved ash.html", "lost"]
    project.run("retire", "DOCS", "elm")
    project.build("--strict")


def test_a_twin_that_was_published_at_the_same_time_is_no_successor(project):
    twin = {"v2/pigs.html": PIGS["pigs.html"]}
    project.publish(PIGS | twin)
    project.publish(HOME | twin)
    assert project.where("pigs.html", "pigs.html#feeding") == ["lost", "lost"]


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("Lesson 3", "Lesson 4", "moved b.html#feeding"),
        ("Release 1.2", "Release 1.3", "lost"),
        ("2023", "2024", "lost"),
    ],
)
def test_the_same_text_under_another_number_is_the_same_only_if_that_is_a_count(project, old, new, outcome):
    project.publish(HOME | {"a.html": page(old, FEEDING, intro=prose(1))})
    project.publish(HOME | {"b.html": page(new, FEEDING, intro=prose(1))})
    assert project.where("feeding") == outcome


def test_a_deep_link_to_what_is_now_a_whole_page_lands_on_its_title(project):
    project.publish(PIGS)
    project.publish(
        HOME | {"pigs.html": page("Pigs", HOUSING), "food.html": section("Feeding", id="top-1", rank=1)}
    )
    assert project.where("pigs.html#feeding") == "moved food.html#top-1"


def test_a_moved_page_with_its_headings_and_most_of_its_text_needs_no_search(project):
    def dosing(amount, share):
        parts = (
            section(name, text=f"{reworded(prose(name), share)} {amount} ml.") for name in ("Oral", "Other")
        )
        return page("Dosing", *parts)

    project.publish(HOME | {"a.html": dosing(5, 0)})
    project.publish(HOME | {"b.html": dosing(5, 0.1)})
    assert project.names()["oral"]["why"] == "the same headings, and most of the page's text"
    project.publish(HOME | {"c.html": dosing(500, 0.1)})
    assert project.names()["oral"]["why"].startswith("about")  # other numbers are weighed


def test_a_section_becomes_a_page_that_only_links_to_its_parts(project):
    parts = {f"{name}.html": page(name) for name in ("ash", "elm", "fir")}
    trees = section("Trees", id="s1") + "".join(section(name, rank=3) for name in ("ash", "elm", "fir"))
    project.publish(HOME | {"farm.html": page("Farm", trees, FEEDING)})
    overview = page("Trees", links(*parts), intro=prose("anew"))
    project.publish(HOME | parts | {"farm.html": page("Farm", FEEDING), "p7.html": overview})
    assert project.where("farm.html#s1") == "moved p7.html"
