"""The author is asked only what a person must decide, once for each event."""

import pytest

from support.pages import links, page, prose, reworded, section

FEEDING, HOUSING, BREEDS = (section(heading) for heading in ("Feeding", "Housing", "Breeds"))
HOME = {"index.html": page("Home")}
PIGS = HOME | {"pigs.html": page("Pigs", FEEDING, HOUSING, BREEDS)}
WITHOUT_FEEDING = HOME | {"pigs.html": page("Pigs", HOUSING, BREEDS)}


def asked(project):
    return [item["names"] for item in project.json("review", "DOCS")]


def summary(project, *options):
    return project.json("build", *options)[-1]


def test_a_deleted_section_whose_page_lives_on_needs_no_decision(project, serve):
    project.publish(PIGS)
    shown = project.publish(WITHOUT_FEEDING, "--strict").stdout
    assert "no decision is needed):\n  feeding, pigs.html#feeding" in shown
    assert (project.where("feeding"), asked(project)) == ("lost", [])
    assert "“Feeding” is no longer here" in serve().get("/lrn/DOCS/-/anchors/pigs.html.json").json[0][3]
    assert "feeding" not in project.build("--strict").stdout


def test_it_is_asked_about_while_a_page_links_to_it(project):
    project.publish(PIGS)
    project.replace(WITHOUT_FEEDING | {"index.html": page("Home", links("pigs.html#feeding"))})
    project.build("--strict", status=1)
    assert asked(project) == [["feeding", "pigs.html#feeding"]]
    project.publish(WITHOUT_FEEDING, "--strict")


@pytest.mark.parametrize("how", ["pin", "mark"])
def test_it_is_asked_about_if_the_author_chose_a_name_for_it(project, how):
    head = '<meta name="WebLinkerPublic" content="Feeding">' if how == "mark" else ""
    project.configure("names: {Food: 'pigs.html#feeding'}" if how == "pin" else "")
    project.publish({"pigs.html": page("Pigs", FEEDING, HOUSING, head=head)})
    project.publish({"pigs.html": page("Pigs", HOUSING)})
    [names] = asked(project)
    assert {"Food", "Feeding"} & set(names)


def test_it_is_asked_about_if_something_like_it_has_appeared(project):
    project.publish(PIGS)
    project.publish(WITHOUT_FEEDING | {"food.html": page("Food", section("Feeding", text=prose(1)))})
    project.build("--strict", status=1)
    [item] = project.json("review", "DOCS")
    assert item["candidates"][0]["target"] == "food.html#feeding"
    assert prose("Feeding").startswith(item["opening"].rstrip("…"))


def test_it_is_asked_about_if_something_like_it_appears_in_a_later_build(project):
    project.publish(PIGS)
    project.publish(WITHOUT_FEEDING, "--strict")
    food = page("Food", section("Feeding", id="s1", text=reworded(prose("Feeding"), 0.7)))
    project.publish(WITHOUT_FEEDING | {"food.html": food})
    [item] = project.json("review", "DOCS")
    assert item["candidates"][0]["target"] == "food.html#s1"


@pytest.mark.parametrize("setting", ["names: {Start: pigs.html}", "unnamed: [pigs.html]"])
def test_a_page_that_went_is_asked_about_again_once_a_setting_no_longer_covers_it(project, setting):
    project.publish(PIGS)
    project.configure(setting)
    project.build()
    project.publish(HOME)
    project.configure("names: {Start: index.html}")
    project.build("--strict", status=1)
    assert [names[0] for names in asked(project)] == ["pigs.html"]


def test_what_only_looks_like_a_feed_or_a_footnote_is_content(project):
    clause = f'<p><a name="req-2" href="#req-2">3.2</a> {prose(1)}'
    project.publish(
        {"index.html": page("Home", links("feed/rations.pdf"), clause), "feed/rations.pdf": "%PDF"}
    )
    project.publish(HOME)
    assert project.where("feed/rations.pdf", "index.html#req-2") == ["lost", "lost"]
    assert asked(project) == [["feed/rations.pdf"]]


def test_a_page_or_a_folder_that_went_is_one_event_and_the_largest_comes_first(project):
    trees = {f"trees/{name}.html": page(name, section(f"{name} wood")) for name in ("ash", "elm", "fir")}
    project.publish(PIGS | trees)
    project.publish(HOME)
    folder, pigs = asked(project)
    assert (folder[0], len(folder), pigs[0], len(pigs)) == ("trees/ash.html", 12, "pigs.html", 8)
    assert "all its 3 pages" in project.json("review", "DOCS")[0]["reason"]
    project.run("retire", "DOCS", "pigs.html")
    project.run("retire", "DOCS", "trees/ash.html")
    assert [names[0] for names in asked(project)] == ["trees/elm.html"]


def test_doubtful_moves_from_one_page_are_one_event(project):
    project.publish(PIGS)
    parts = (section(prose(h, 1), text=reworded(prose(h), 0.2)) for h in ("Feeding", "Housing", "Breeds"))
    project.publish(HOME | {"pigs.html": page("Pigs", *parts)}, "--strict")
    assert [len(names) for names in asked(project)] == [6]


def code(lines, block=0):
    ids = [f"__line-{block}-{number}" for number in range(lines)]
    return "<pre><code>" + "".join(f'<a id="{one}" name="{one}"></a>x = 1\n' for one in ids) + "</code></pre>"


def test_lines_of_code_get_no_names(project):
    project.publish({"a.html": page("Code", code(13))})
    assert set(project.names()) == {"a.html", "code"}


def test_lines_of_code_that_format_1_named_keep_answering_and_stop_counting(project):
    project.publish({"a.html": page("Code", code(2).replace("pre><code", "p><b").replace("code></pre", "b"))})
    rows = [line.split("\t")[:9] for line in project.file(".prints").read_text().splitlines()]
    project.file(".prints").write_text("".join("\t".join(row) + "\n" for row in rows).replace("ts 2", "ts 1"))
    project.publish({"a.html": page("Code", code(1))}, "--strict")
    assert project.where("a.html#__line-0-0", "a.html#__line-0-1") == [
        "live a.html#__line-0-0",
        "moved a.html",
    ]
    project.replace({"a.html": page("Code")})
    assert [event["event"] for event in project.json("build", "--strict")] == ["summary"]
    assert project.where("a.html#__line-0-0") == "moved a.html"


def test_footnotes_are_never_lost(project):
    note = '<sup><a name="ref1" href="#note1">[1]</a></sup><p><a name="note1" href="#ref1">1</a> Or so.'
    project.publish({"a.html": page("Pigs", FEEDING, note)})
    project.publish({"a.html": page("Pigs", FEEDING)}, "--strict")
    assert project.where("a.html#note1") == "moved a.html#feeding"


def test_unnamed_takes_anchors(project):
    project.configure("unnamed: ['*#L[0-9]*', 'api/*#*']")
    project.publish({path: page(path, section("One", id="L1"), FEEDING) for path in ("a.html", "api/b.html")})
    assert set(project.targets("anchor")) == {"a.html#feeding"}
    assert sorted(project.targets("short").values()) == ["a.html", "a.html#feeding", "api/b.html"]


def test_lost_names_stop_counting_once_their_folder_is_unnamed(project):
    project.publish(PIGS | {"tags/a.html": page("Tag")})
    project.publish(PIGS)
    project.configure("unnamed: [tags/]")
    assert (summary(project, "--strict")["lost"], asked(project)) == (0, [])


def blog(posts, permalink="{}"):
    form = '<h3 id="reply">Leave a comment</h3><form method="post"><textarea></textarea>Name <input></form>'

    def teaser(post):
        link = f'<a href="/{permalink.format(post)}/"></a>'
        return (
            f'<article id="post-{post}"><h2>{prose(post, 3)}</h2><p>{prose([post], 20)}</p>{link}</article>'
        )

    files = {}
    for post in posts:
        files[f"{permalink.format(post)}/index.html"] = page(
            prose(post, 3), links("feed.xml"), form, intro=prose([post])
        )
        files[f"{permalink.format(post)}/feed.xml"] = f"<rss>{permalink}{post}</rss>"
    for number, start in enumerate(range(0, len(posts), 3), 1):
        path = "index.html" if number == 1 else f"page/{number}/index.html"
        files[path] = page("Blog", *map(teaser, posts[start : start + 3]), intro="")
    return files


def test_a_blog_loses_nothing_to_new_posts_or_new_permalinks(project):
    project.publish(blog(range(7, 0, -1), "p/post{}"))
    assert len(project.targets("short")) == 8
    project.replace(blog(range(8, 0, -1), "p/post{}"))
    assert [summary(project, "--strict")[key] for key in ("lost", "moved", "decisions")] == [0, 0, 0]
    project.replace(blog(range(8, 0, -1), "2026/article{}"))
    assert [summary(project, "--strict")[key] for key in ("lost", "decisions")] == [0, 0]
    project.publish(blog(range(8, 2, -1), "2026/article{}"))
    assert [names[0] for names in asked(project)] == [f"2026/article{n}/index.html" for n in (1, 2)]


def test_edits_to_prose_leave_nothing_to_commit_until_they_add_up(project):
    text, commits = prose("Feeding", 150), []
    project.publish({"a.html": page("Pigs", section("Feeding", text=text))})
    for step in range(30):
        before, text = project.committed(), reworded(text, 0.03, seed=step)
        project.publish({"a.html": page("Pigs", section("Feeding", text=text))})
        assert project.committed()[0] == before[0]
        commits.append(project.committed() != before)
    assert 1 <= sum(commits) <= 5
    assert not commits[0]
    project.publish({"b.html": page("Farm", section("Diet", text=text))})
    assert project.where("feeding") == "moved b.html#diet"


def test_the_report_for_a_pull_request_is_short_and_keeps_text_as_text(project):
    hostile = "@all &lt;img&gt; [x](y)"
    pages = {f"{number}.html": page(prose(number, 2)) for number in range(30)}
    project.publish(HOME | pages | {"gone.html": page(hostile)})
    project.replace(HOME | {f"new/{path}": text for path, text in pages.items()})
    report = project.build("--dry-run", "--strict", "--format", "markdown", status=1).stdout
    assert report.startswith("### DOCS: 1 decision (1 lost, 0 unsure)\n")
    assert "“\\@\u2060all \\<img\\> \\[x\\](y)”" in report
    assert "Moved, and forwarded (30)" in report
    assert len(report.splitlines()) < 30
