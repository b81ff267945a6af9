"""Damaged input to each parser of our own: it is read, or refused with a message, and never crashes."""

import zlib
from contextlib import suppress
from pathlib import Path

import pytest

from lrn_core.errors import LrnError
from lrn_core.html import scanning
from lrn_core.html.editing import Editor
from lrn_core.html.parsing import parse
from lrn_core.inventory import load_inventory
from lrn_core.rows import Format
from lrn_robot.net.verdicts import FetchError
from lrn_robot.publish.remote import parse_frags
from support.fuzzing import mutants
from support.mock_server import reply
from support.pages import links, page, section

SITE = {
    "index.html": page("Home", links("pigs.html#feeding", "gone.html", "a.txt")),
    "pigs.html": page("Pigs", section("Feeding"), section("Housing")),
    "a.txt": "text",
}
SETTINGS = b"""version: 1
base: ../site
lrn: "https://agri.test/lrn/DOCS"
site: "https://agri.test/"
start: "index.html"
owner: "ann@agri.test"
exclude: ["drafts/**", "*.bak"]
unnamed: &same ["404.html"]
protect: *same
watch: {every: "1d"}
names:
  "Food": "pigs.html#feeding"
rules:
  - {prefix: "/old/", to: "https://new.test/", status: 301}
  - regex: "/t/(a+)"
    to: {text/turtle: "/$1.ttl", "*/*": "/$1"}
"""
IMPORTS = {
    "csv": b'Old,New,Status\n/a.html,/b.html#c,301\n"http://o.test/c d",https://n.test/?q=1,found\n/e/,,410\n',
    "tsv": b"/a.html\t/b.html\n/b.html\thttps://n.test/\t302\n/c#d\t410\n",
    "netlify": b"/a /b 302\n/news/* /blog/:splat 301!\n/u/:id https://u.test/:id\n/dead 410\n/c#d /e\n",
    "apache": rb"""RewriteEngine on
RewriteBase /ids/
SetEnvIf Request_URI ^.*$ ROOT=https://a.test
RewriteCond %{HTTP_ACCEPT} text/turtle [NC,OR]
RewriteCond %{QUERY_STRING} !^a=(\d+)$
RewriteRule ^v/([^/]+)\.ttl$ "%{ENV:ROOT}/$1?x" [R=303,L,QSA]
<IfModule mod_alias.c>
RedirectMatch 301 ^/old/(.*)$ /new/$1
Redirect gone /dead
</IfModule>
""",
    "vercel": b'{"redirects": [{"source": "/a/:id(\\\\d+)/:rest*", "destination": "/b/:id"}]}',
    "mkdocs": b"site_name: A\nplugins:\n  - redirects:\n      redirect_maps: {a.md: b/index.md#c}\n",
    "obo": b"""idspace: "AGRI"
base_url: "/obo/agri"
products:
- "agri.owl": "https://agri.test/a.owl"
term_browser: ontobee
example_terms: ["AGRI_1"]
entries:
- {prefix: "/v/", replacement: "https://agri.test/v/", tests: [{from: "/v/1", to: "https://agri.test/v/1"}]}
- {regex: "^/obo/agri/(a+)$", replacement: "https://agri.test/$1", status: see other}
""",
}
DEAD_LINKS = {
    "log": b'::1 - - [01/Jan/2026:00:00:00 +0000] "GET /farm/pigs.html?a=1 HTTP/1.1" 404 9 "-" "Mozilla"\n'
    * 2,
    "table": b"Page,Views\nhttps://agri.test/old/pigs.html#feeding,1200\n/housing/,3\n",
    "sitemap": b"<urlset><url><loc>https://agri.test/a/pigs.html</loc></url></urlset>",
}
MARKUP = b"""<!doctype html><head><meta charset=utf-8><title>T</title></head>\r
<p><a href="a" id=x>1</a><A HREF = 'b'>2<b><p>3</a><table><tr><td><a href=c>4</table><a href>5</a>"""
TAGS = [
    *b"<b> </b> <a> </a> <p> <table> <svg> <math> <select> <template> <script> <!-- --> <frameset>".split(),
    *b"<textarea> <plaintext> <body> <![CDATA[ <title/> href href= \x1b$B \x1b(B \x81 \xa0".split(b" "),
    *b"shift_jis iso-2022-jp utf-16 gbk euc-kr iso-2022-kr http://www.w3.org/1999/xhtml".split(),
]


def each(inputs, attempt):
    for data in inputs:
        try:
            attempt(data)
        except Exception as error:
            error.add_note(f"The input was {data!r}")
            raise


def answer(project, *arguments):
    """The exit status. A crash is raised, and a refusal has to say something."""
    result = project.attempt(*arguments)
    assert result.exit_code in (0, 1) or (result.exit_code == 2 and result.stderr)
    return result.exit_code


@pytest.mark.parametrize("suffix", [".names", ".prints", ".rules", ".yaml"])
def test_committed_files(project, suffix):
    project.publish(SITE | {"hens.html": page("Hens", section("Eggs"))})
    project.publish(SITE)
    (source := project.root / "agri.yml").write_bytes(IMPORTS["obo"])
    project.run("import", "obo", source, "--name", "DOCS")
    project.replace({"index.html": SITE["index.html"], "swine.html": SITE["pigs.html"]})
    good = {file: file.read_bytes() for file in project.home.glob("DOCS.*")}

    def attempt(data):
        for file, content in (good | {project.file(suffix): data}).items():
            file.write_bytes(content)
        if suffix == ".yaml" and not data.startswith(b"version: 1\nbase: ../site\n"):
            answer(project, "index")  # another base could be any folder or host
        elif answer(project, "build", "DOCS") != 2:
            assert answer(project, "names", "DOCS") == 0
            answer(project, "check", "DOCS")

    words = b"doubt=1 status=1 revision=1 first=x kin=x successor=x page=x pin=x decided=x".split()
    pieces = [
        *(b"\t" + word for word in words),
        *b"link anchor short path gone lost moved regex test".split(),
    ]
    each(mutants(SETTINGS if suffix == ".yaml" else good[project.file(suffix)], 20, pieces), attempt)


@pytest.mark.parametrize("format_", IMPORTS)
def test_imports(project, format_):
    def attempt(data):
        for file in project.home.glob("OLD.*"):
            file.unlink()
        (source := project.root / "source").write_bytes(data)
        status = answer(project, "import", format_, source, "--name", "OLD")
        if (project.home / "OLD.yaml").exists():  # what was written has to be readable
            assert status != 2
            assert answer(project, "names", "OLD") == 0

    each(mutants(IMPORTS[format_], 20), attempt)


@pytest.mark.parametrize("good", DEAD_LINKS.values(), ids=DEAD_LINKS)
def test_lists_of_dead_links(project, good):
    project.publish(SITE)

    def attempt(data):
        (source := project.root / "source").write_bytes(data)
        if answer(project, "recover", "DOCS", source, "--apply") != 2:
            assert answer(project, "names", "DOCS") == 0

    each(mutants(good, 20), attempt)


def test_saved_graphs(project):
    project.write(SITE)
    project.run("graph", project.site, "--save", file := project.root / "graph.json")

    def attempt(data):
        file.write_bytes(data)
        answer(project, "graph", file)
        answer(project, "check", file)

    each(mutants(file.read_bytes(), 60), attempt)


@pytest.mark.parametrize("when", [b"1", b"2999-01-31", b"2999-01-31T14:00:00.5+01:00"])
def test_references_to_versions(project, when):
    project.publish(SITE)
    project.run("remember", "lrn:DOCS/pigs.html")

    def attempt(data):
        typed = "lrn:" + data.replace(b"\0", b"").decode(errors="surrogateescape")  # as in sys.argv
        answer(project, "history", typed)

    each(mutants(b"DOCS/pigs.html@" + when, 40, [b"0001", b"9999", b"24", b"Z", b"live"]), attempt)


def test_any_cells_come_back_from_a_table():
    table = Format("names", 1)

    def attempt(data):
        row = ["name", *data.decode(errors="replace").split(",")]
        for cells in (row, row[::-1]):
            assert [found for _, found in table.load(table.dump([cells]), Path())] == [cells]

    each(mutants(b"a,b c,\\t,#d", 1000, [b"# end", b"<<<<<<< a", b"# weblinker names 2"]), attempt)


def test_other_sites_tables():
    header = b"# Sphinx inventory version 2\n# Project: P\n# Version: 1\n# zlib\n"
    lines = b"os.path py:module 0 os.html#module-$ -\na term std:term -1 g.html#t A term\n"

    def inventory(data):
        with suppress(ValueError):
            assert all(item.name and ":" in item.role for item in load_inventory(data, 10**6))

    def frags(data):
        with suppress(FetchError):
            assert all(parse_frags(data.decode(errors="replace").splitlines()))

    each(mutants(header + zlib.compress(lines), 500), inventory)
    each((header + zlib.compress(data) for data in mutants(lines, 500)), inventory)
    each(mutants(b"a.html\ta.html\nFood\tp.html#f\tshort\tlive\tFeeding\n", 500), frags)


@pytest.mark.parametrize(
    ("scan", "good"),
    [
        (scanning.css, b'@import "a"; /* b */ c { d: url( e\\41 ) image-set(\'f\' 1x, url("g")) }'),
        (scanning.srcset, b"a.png 1x, b,c.png (d, e) 2x,f.png,"),
        (scanning.refresh, b"0; url = 'a.html'"),
    ],
)
def test_urls_are_found_where_they_stand(scan, good):
    def attempt(data):
        text, done = data.decode(errors="replace"), 0
        for start, end, url in scan(text):
            assert done <= start <= end <= len(text)
            assert (
                url.strip(scanning.SPACE) == text[start:end].strip(scanning.SPACE) or "\\" in text[start:end]
            )
            done = end

    each(mutants(good, 1000), attempt)


def edit(data):
    try:
        editor = Editor(data)
        for tag in editor.tags("a[href]"):
            editor.set_attribute(tag, "href", "new", after="href")
    except LrnError:
        return
    if editor.result() == data:
        return
    before, after = parse(data), parse(editor.result(), editor.document.encoding)
    assert [element.tag for element in after.select("*")] == [element.tag for element in before.select("*")]
    assert {link.attr("href") for link in after.select("a[href]")} <= {"new"}
    assert after.text == before.text


def test_an_edit_changes_its_attribute_alone():
    each(mutants(MARKUP, 1500, TAGS), edit)


# What longer runs found, and inputs of the same kinds.


@pytest.mark.parametrize("escape", [r"\U00110000", r"\UFFFFFFFF", r"\ud800", r"\0"])
@pytest.mark.parametrize("text", ['names: {a: "b%s"}', 'names: {"a%s": b}', 'exclude: ["%s"]'])
def test_an_escape_that_is_no_character(project, text, escape):
    project.configure(text % escape)
    message = "DOCS.yaml:2: an escape here stands for no usable character"
    assert message in project.build(status=2).stderr
    assert message in project.run("import", "obo", project.file(".yaml"), "--name", "OBO", status=2).stderr


@pytest.mark.parametrize(
    ("suffix", "line", "message"),
    [
        (".names", b"a\0b\tshort\tlive\tpigs.html\t\t\t", "this is not UTF-8 text: it holds a zero byte"),
        (".prints", b"abcdefg\th\tdigest\tPigs\t-1", "this line is not a fingerprint"),
        (".prints", b"abcdefg\th\tdigest\tPigs\t" + b"9" * 400, "this line is not a fingerprint"),
    ],
    ids=["zero byte", "negative size", "huge size"],
)
def test_a_cell_that_no_build_wrote(project, suffix, line, message):
    project.publish(SITE)
    project.file(suffix).write_bytes(line + b"\n" + project.file(suffix).read_bytes())
    assert f"DOCS{suffix}:1: {message}" in project.build(status=2).stderr


@pytest.mark.parametrize("row", ["/a%00b,/c", "/a\0b,/c", "/a,/c\0d", "/a,/c%00d", "/a#%00,/c"])
def test_an_import_writes_no_zero_byte(project, row):
    (source := project.root / "old.csv").write_text(f"/x,/y\n{row}\n")
    project.run("import", "csv", source, "--name", "OLD")
    assert "x" in {record["name"] for record in project.json("names", "OLD")}


def test_long_words_do_not_stall_a_pattern(project):
    """Each would take minutes if the time grew with the square of its length."""
    data = b"# Sphinx inventory version 2\n#\n#\n#\n" + zlib.compress(b"a " + b":" * 10**6 + b"\nb c:d 1 e -")
    assert list(load_inventory(data, 10**7)) == [("b", "c:d", "e")]
    (source := project.root / "old.csv").write_text(f"/a,/b\n{'a/' * 60_000} x,\n{'?' * 120_000},\n")
    assert project.json("import", "csv", source, "--name", "OLD", "--dry-run")[0]["left_out"] == 2


def test_a_page_that_is_not_valid_in_its_encoding_is_not_edited(project):
    markup = b"<meta charset=iso-2022-jp><a href=https://met.test/>\xff</a>"
    project.configure("lrn: /lrn/DOCS\nprotect: ['**']")
    result = project.publish({"index.html": markup}, status=2)
    assert "so it cannot be edited. Save it as UTF-8." in result.stderr
    assert (project.site / "index.html").read_bytes() == markup


@pytest.mark.parametrize("damage", ["1", "[1]", '{"text": 1}', ""])
def test_a_damaged_copy_of_another_site_s_table_is_fetched_again(project, host, damage):
    host.routes["/lrn/G?frags"] = reply(200, "Chess\tchess.html\n", Content_Type="text/plain")
    project.configure(f"links: {{G: '{host.url}/lrn/G'}}")
    project.publish(site := {"index.html": page("Home", links("lrn:G#Chess"))})
    (copy,) = (project.home / ".cache/frags").iterdir()
    copy.write_text(damage)
    project.write(site)
    project.build("--strict")
    assert f"{host.url}/lrn/G/Chess" in project.read("index.html")
