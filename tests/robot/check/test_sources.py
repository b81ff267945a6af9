"""`sources:`: findings and fixes where a link was written, and `--baseline`."""

import subprocess
import sys

import pytest

from lrn_robot.check.sources.markup import links_in
from support.fuzzing import mutants
from support.git import commit, git
from support.pages import links, page, prose, section

MARKDOWN = """\
---
title: Notes
see: https://a.test/no
---
[a](yes1.md#x "title") ![b](<yes 2.png>) [c][ref] <https://a.test/yes3> `[d](no.md)` \\[e\\](no.md
[https://a.test/no](yes4_(x).md), and https://a.test/yes5. <a href="yes6.html?a&amp;b">f</a>
<!-- <a href="no"> -->

    [g](no.md)

```python
[h](no.md)
```

!!! note "A title"

    [i](yes7.md)

    === "Tab"

        [j](yes8.md)

            [k](no.md)

```{note}
[l](yes9.md)
```

```{code-block} md
[m](no.md)
```

:::{code-block} md
[p](no.md)
:::

% [q](no.md)

{% highlight md %}
[r](no.md)
{% endhighlight %}

{/* [s](no.md) */}

> | a |
> |---|
> | [n](yes10.md) |

<pre><a href="no.html">o</a></pre>

[ref]:
  yes11.md
[unused]: no.md
"""
RST = """\
Notes
=====

`a <yes1.html#x>`_ and https://a.test/yes2, ``https://a.test/no``, `b`_ and :func:`c`::

    https://a.test/no

.. _b: https://a.test/yes3

.. code-block:: rst
   :caption: A

   `d <no.html>`_

.. note:: Write it so::

   `g <no.html>`_

.. versionadded:: 2
   `e <https://a.test/
   yes4>`__

.. py:function:: feed(pig)

   .. image:: yes5.png
      :target: yes6.html

.. a comment with https://a.test/no

+-------------------+
| `f <yes7.html>`_  |
+-------------------+

>>> get("https://a.test/no")
"""
ASCIIDOC = """\
= Notes

link:yes1.html[a] xref:yes2.adoc#x[b] <<yes3,c>> https://a.test/yes4[d] `https://a.test/no` \\https://a.test/no
// link:no.html[e]

[source]
----
link:no.html[f]

link:no.html[g]
----
image::yes5.png[]

  link:no.html[h]

[listing]
link:no.html[i]

 * link:yes6.html[j]
"""
SAMPLES = {".md": (MARKDOWN, 11), ".rst": (RST, 7), ".adoc": (ASCIIDOC, 6)}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", SAMPLES)
def test_links_are_found_outside_code_and_comments(suffix, line_end):
    text, number = SAMPLES[suffix]
    text = "\ufeff" + text.replace("\n", line_end)
    found = links_in(text, suffix)
    assert [link.url for link in found if "yes" not in link.url] == []
    assert len(found) == number
    for link in found:
        assert text[link.start : link.end].split()[0] in text.split(line_end)[link.line - 1]


@pytest.mark.parametrize("suffix", SAMPLES)
def test_any_text_can_be_read(suffix):
    for data in mutants(SAMPLES[suffix][0].encode(), 100, [b"`", b"::", b"\n\n  ", "\U000f0001".encode()]):
        text = data.decode(errors="surrogateescape")
        assert all(0 <= link.start < link.end <= len(text) for link in links_in(text, suffix))


class Manual:
    def __init__(self, project, generator):
        self.project, self.docs, self._generator = project, project.root / "docs", generator

    def write(self, files):
        for path, text in files.items():
            file = self.docs / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_bytes(text.encode())

    def publish(self, files):
        self.write(files)
        self.project.replace({})
        subprocess.run(
            [sys.executable, "-m", *self._generator], cwd=self.project.root, check=True, capture_output=True
        )
        if not self.project.file(".names").exists():
            self.project.file(".yaml").unlink()
            self.project.run("add", "DOCS", self.project.site)
        self.project.build()

    def read(self, path):
        return (self.docs / path).read_bytes().decode()

    def places(self):
        flaws = self.project.json("check", "DOCS", status=None)
        return sorted((flaw["source"], flaw["source_line"]) for flaw in flaws if flaw["severity"] == "error")


def markdown(title, *headings):
    return f"# {title}\n\n{prose(title)}\n" + "".join(f"\n## {one}\n\n{prose(one)}\n" for one in headings)


def test_mkdocs(project):
    (project.root / "mkdocs.yml").write_text(
        "site_name: Farm\nmarkdown_extensions: [admonition, fenced_code]\n"
    )
    manual = Manual(project, ["mkdocs", "build"])
    notes = (
        "# Notes\r\n\r\n[a](../pigs.md#feeding 'Title') and [b][feed], [c][feed]\r\n\r\n"
        "```\r\n[a](../pigs.md#feeding)\r\n```\r\n\r\n"
        "!!! note\r\n\r\n    [d](../cows.md) [e](../../pigs/#feeding)\r\n\r\n"
        "[feed]: <../pigs.md#feeding>\r\n"
    )
    pigs = markdown("Pigs", "Housing") + "\n[f](#feeding)\n"
    manual.publish(
        {
            "index.md": markdown("Farm"),
            "guide/notes.md": notes,
            "pigs.md": markdown("Pigs", "Housing", "Feeding") + "\n[f](#feeding)\n",
            "cows.md": markdown("Cows"),
        }
    )
    assert "sources: [../docs]" in project.file(".yaml").read_text()
    manual.publish({"pigs.md": pigs, "care/food.md": markdown("Food", "Feeding")})
    assert manual.places() == [("docs/guide/notes.md", 3), ("docs/guide/notes.md", 11), ("docs/pigs.md", 9)]
    assert (
        "docs/pigs.md:9 (in pigs/index.html): #feeding -> " in project.run("check", "DOCS", status=1).stdout
    )

    project.run("check", "DOCS", "--fix")
    mended = notes.replace("../pigs.md#feeding", "../care/food.md#feeding").replace(
        "../pigs/#", "../care/food/#"
    )
    assert manual.read("guide/notes.md") == mended.replace(
        "```\r\n[a](../care/food.md", "```\r\n[a](../pigs.md"
    )
    assert manual.read("pigs.md") == pigs.replace("#feeding", "care/food.md#feeding")
    manual.publish({})
    assert manual.places() == []

    manual.publish({"cows.md": None, "herd/cattle.md": markdown("Cows")})
    project.run("check", "DOCS", "--fix")
    assert "[d](../herd/cattle.md)" in manual.read("guide/notes.md")

    manual.publish({"pigs.md": None, "herd/pigs.md": manual.read("pigs.md")})
    said = project.run("check", "DOCS", status=1).stdout
    assert "care/food.md#feeding -> ../care/food.md#feeding" in said


def rst(title, *headings):
    return f"{title}\n=========\n\n{prose(title)}\n" + "".join(
        f"\n{one}\n---------\n\n{prose(one)}\n" for one in headings
    )


def test_sphinx(project):
    manual = Manual(project, ["sphinx", "docs", "site"])
    table = (
        "+-----------------------------+\n| `b <./pigs.html#feeding>`__ |\n+-----------------------------+\n"
    )
    index = f"{rst('Farm')}\n.. seealso:: `a <pigs.html#feeding>`_\n\n"
    index += f"::\n\n  `a <pigs.html#feeding>`_\n\n{table}\n"
    files = {
        "conf.py": "",
        "index.rst": index + ".. include:: part.inc.rst\n",
        "part.inc.rst": "`c <pigs.html#housing>`_\n",
    }
    files["conf.py"] = "exclude_patterns = ['*.inc.rst']"
    manual.publish(files | {"pigs.rst": rst("Pigs", "Feeding", "Housing")})
    manual.publish({"pigs.rst": rst("Pigs"), "fodder.rst": rst("Fodder", "Feeding", "Housing")})
    assert manual.places() == [("docs/index.rst", 6), ("docs/index.rst", 13), ("docs/part.inc.rst", 1)]

    said = project.run("check", "DOCS", "--fix", status=1).stderr
    assert manual.read("index.rst") == files["index.rst"].replace("pigs.html", "fodder.html", 1)
    assert manual.read("part.inc.rst") == "`c <fodder.html#housing>`_\n"
    assert (
        "Left docs/index.rst:13: ./pigs.html#feeding, as it is not certain how to write the fix there" in said
    )


@pytest.fixture
def moved(project):
    """A site whose home page links to a section that has left its page."""
    project.configure("sources: ../docs")
    (project.root / "docs").mkdir()
    home = {"index.html": page("Farm", links("pigs.html#feeding"))}
    project.publish(home | {"pigs.html": page("Pigs", section("Feeding"))})
    project.publish(home | {"pigs.html": page("Pigs"), "food.html": page("Food", section("Feeding"))})
    return Manual(project, None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("xref:pigs.adoc#feeding[a]", "xref:food.adoc#feeding[a]"),
        ("<<pigs.adoc#feeding,a>>", "<<food.adoc#feeding,a>>"),
        ("link:pigs.html#feeding[a]", "link:food.html#feeding[a]"),
    ],
)
def test_asciidoc(project, moved, old, new):
    moved.write({"index.adoc": f"= Farm\n\n{old}\n\n----\n{old}\n----\n", "pigs.adoc": "", "food.adoc": ""})
    project.run("check", "DOCS", "--fix")
    assert moved.read("index.adoc") == f"= Farm\n\n{new}\n\n----\n{old}\n----\n"


def test_a_link_whose_path_ends_alike_is_another(project):
    project.configure("sources: ../docs")
    manual, home = Manual(project, None), {"index.html": page("Farm", links("api.html#a", "v2/api.html#a"))}
    manual.write({"index.md": "[a](api.md#a)\n[b](v2/api.md#a)\n", "api.md": "", "v2/api.md": ""})
    for id_ in "ab":
        project.publish(
            home | {"api.html": page("One", section("A")), "v2/api.html": page("Two", section("Setup", id_))}
        )
    project.run("check", "DOCS", "--fix")
    assert manual.read("index.md") == "[a](api.md#a)\n[b](v2/api.md#b)\n"


def test_a_link_out_of_the_sources_is_not_bent_back_into_them(project):
    project.configure("sources: ../docs")
    project.publish({"index.html": page("Farm"), "pigs/index.html": page("Pigs", links("../index.md"))})
    Manual(project, None).write({"index.md": "", "pigs.md": "[a](../index.md)"})
    [flaw] = project.json("check", "DOCS", status=1)
    assert (flaw["source"], flaw["sure"]) == ("docs/pigs.md", False)


def test_a_source_with_more_of_a_link_than_its_page_is_left_alone(project, moved):
    text = "[a](pigs.html#feeding)\n\n<<<odd code\n[a](pigs.html#feeding)\n"
    moved.write({"index.md": text})
    project.run("check", "DOCS", "--fix", status=1)
    assert moved.read("index.md") == text


def test_where_the_place_is_not_certain_nothing_is_edited(project, moved):
    link = "[a](pigs.html#feeding)\n"
    moved.write({"index.md": "", "food.md": link, "one.md": link, "two.md": link})
    before = project.read("index.html")
    result = project.run("check", "DOCS", "--fix", status=1)
    assert "as it is not certain where it was written" in result.stderr
    assert "index.html:5 (source not certain)" in result.stdout
    assert [moved.read(f"{name}.md") for name in ("food", "one", "two")] == [link] * 3
    assert project.read("index.html") == before


def test_an_annotation_is_on_a_file_that_git_has(project, moved):
    def annotation():
        return project.run("check", "DOCS", "--format", "github", status=1).stdout.splitlines()[0]

    (project.root / ".gitignore").write_text("site/\n")
    git(project.root, "init")
    commit(project.root)
    assert annotation().startswith(
        "::error file=infostructures/DOCS.yaml,line=1::index.html:5: pigs.html#feeding: "
    )
    moved.write({"index.md": "\n[a](pigs.md#feeding)"})
    assert annotation().startswith("::error file=docs/index.md,line=2::index.html:5: ")


def test_a_missing_folder_of_sources_is_named(project, moved):
    moved.docs.rmdir()
    assert "Correct `sources`" in project.run("check", "DOCS", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_baseline_fails_only_on_new_findings(project, encoding):
    old = page("Pigs", links("/no.html"))
    project.publish({"index.html": page("Farm"), "pigs.html": old})
    baseline = project.root / "baseline.json"
    baseline.write_text(project.run("check", "DOCS", "--json", status=1).stdout, encoding, newline="\r\n")

    project.publish({"index.html": page("Farm"), "swine/index.html": f"\n\n{old}"})
    assert "the baseline has them: 1 finding." in project.run("check", "DOCS", "--baseline", baseline).stdout
    project.write({"index.html": page("Farm", links("/no.html"))})
    flaws = project.json("check", "DOCS", "--baseline", baseline, status=1)
    assert {flaw["page"]: flaw["known"] for flaw in flaws} == {"index.html": False, "swine/index.html": True}

    baseline.write_text("error: no.html\n")
    assert (
        "baseline.json:1: this line is no finding"
        in project.run("check", "DOCS", "--baseline", baseline, status=2).stderr
    )


def test_a_baseline_knows_the_theme_on_a_new_page(project):
    project.write({f"{number}.html": links("no.html") for number in range(5)})
    baseline = project.root / "baseline.json"
    baseline.write_text(project.run("check", project.site, "--json", status=1).stdout)
    project.write({"new.html": links("no.html")})
    project.run("check", project.site, "--baseline", baseline)
