"""`lrn check` on folders and infostructures. A link is good if a browser would follow it to its target."""

import pytest

from support.pages import links, page, section, stub
from support.project import snapshot

FILES = {
    "guide.html": page("Guide", '<p id="grün"><p id="setup"><p id="a%20b"><p id="c d"><a name="old"></a>'),
    "faq.html": page("FAQ", '<template><p id="unborn"></template><input name="field">'),
    "żuk.html": page("Żuk"),
    "my notes/index.html": page("Notes"),
    "legacy/index.htm": page("Legacy"),
    "bare/file.txt": "",
    "lib/k.html": page("K", '<p id="k">'),
    "was-guide.html": stub("guide.html"),
    ".well-known/security.txt": "",
    "100%.png": "",
    "m.pdf": "",
    "p.png": "",
    "p,w2.png": "",
    "a (1).png": "",
    "icons.svg": '<svg xmlns="http://www.w3.org/2000/svg"><symbol id="pig"/></svg>',
}
CASES = [
    ('<base href="lib/"><a href="k.html"><a href="faq.html">', ["faq.html"]),
    ('<base href="lib/k.html"><a href="#k"><a href="#here" id="here">', ["#here"]),
    ('<base target="_top"><base href="lib/"><base href="nowhere/"><a href="k.html">', []),
    (links("my%20notes/", "my notes", "my notes/index.html", "legacy/", "bare/", "/", ".", ""), ["bare/"]),
    (links("żuk.html", "%C5%BCuk.html", "100%.png", "100%25.png", ".well-known/security.txt"), []),
    (
        links("Guide.html", "LIB/k.html", "guide.html/", "faq"),
        ["Guide.html", "LIB/k.html", "guide.html/", "faq"],
    ),
    (
        links(
            "lib\\k.html", " faq.html ", "fa\nq.html", "lib//k.html", "lib/%2e%2e/faq.html", "/faq.html?a=b"
        ),
        [],
    ),
    (links("faq.html #", "me@host.test"), ["faq.html #", "me@host.test"]),
    (links("mailto:a@b.test", "tel:1", "javascript:go('x')", "data:,x", "//cdn.test/x", "ssh://h/x"), []),
    (links("http://", "https://a b/", "htps://a.test/"), ["http://", "https://a b/", "htps://a.test/"]),
    (links(*(f"guide.html#{id}" for id in ["grün", "gr%C3%BCn", "old", "a%20b", "a b", "c%20d"])), []),
    (links("#", "#top", "#TOP", "m.pdf#page=2", "guide.html#:~:text=x", "guide.html#setup:~:text=x"), []),
    (links("guide.html#Setup", "guide.html#no:~:text=x"), ["guide.html#Setup", "guide.html#no:~:text=x"]),
    (links("faq.html#unborn", "faq.html#field"), ["faq.html#unborn", "faq.html#field"]),
    (links("was-guide.html#setup", "was-guide.html#no"), ["was-guide.html#no"]),
    ('<a href="faq.html?a=1&amp;b#"><a HREF=&#102;aq.html href="second.html">', []),
    ('<img srcset="p,w2.png 2x, p.png 1x,no1.png, no2.png (a,b) 3x">', ["no1.png", "no2.png"]),
    ('<img srcset="data:image/png;base64,AA== 1x, no.png 2x" src="">', ["no.png"]),
    ('<link rel=preload imagesrcset="no.png 1x"><picture><source srcset="no.webp">', ["no.png", "no.webp"]),
    ('<pre><a href="no.html">x</a></pre><noscript><img src="no.png"></noscript>', ["no.html", "no.png"]),
    ('<!-- <a href="no"> --><script>"<a href=no>"</script><textarea><a href=no></textarea>', []),
    (
        '<template><img src="{{ x }}"></template><div href="no" src="no"><input src="no"><form action="no">',
        [],
    ),
    ('<div><template shadowrootmode="open"><img src="no.png"></template></div>', ["no.png"]),
    ('<link rel="preconnect" href="no"><link rel="DNS-Prefetch" href="no"><link href="no.css">', ["no.css"]),
    ('<a href=fig6-2.gif">x</a> <a href="no.html">', ['fig6-2.gif"', "no.html"]),
    ("<b><a href=no.html>x<p>y</a></b>", ["no.html"]),
    ('<svg><script href="no.js"></script></svg>', ["no.js"]),
    (
        '<script src="1"></script><iframe src="2"></iframe><embed src="3"><object data="4"></object>',
        list("1234"),
    ),
    (
        '<video src="1" poster="2"><track src="3"></video><input type=IMAGE src="4"><area href="5">',
        list("12345"),
    ),
    ('<table background="no.gif"></table><iframe srcdoc="<img src=no.png>"></iframe>', ["no.gif", "no.png"]),
    ('<svg><use href="icons.svg#pig"/><use xlink:href="icons.svg#cow"/></svg>', ["icons.svg#cow"]),
    ("""<meta http-equiv="Refresh" content="30; URL = 'no.html'">""", ["no.html"]),
    ('<meta http-equiv="refresh" content="30"><meta http-equiv="refresh" content="9,no.html">', ["no.html"]),
    ('<p style="background: URL( &quot;no.png&quot; ), url(p.png), url(#paint)">', ["no.png"]),
    (r'<style>a{b:url(a\ \(1\).png) url("a (1).png") url(\70 .png) url(icons.svg#font)}</style>', []),
    ('<style>/* url(no) */ a{content:"url(no)"} @namespace url(no); @supports (b:url(no)){}</style>', []),
    (
        "<style>@import 'no.css'; a{b:image-set('no.png' 1x, 'p.png' type('no'))}</style>",
        ["no.css", "no.png"],
    ),
]


def broken(project, *options, target=None):
    status = project.run("check", target or project.site, *options, status=None).exit_code
    flaws = project.json("check", target or project.site, *options, status=status)
    errors = [flaw for flaw in flaws if flaw["severity"] == "error"]
    assert status == bool(errors)
    return sorted(flaw["link"] for flaw in errors)


def fixes(project, target=None):
    return {flaw["link"]: flaw["fix"] for flaw in project.json("check", target or project.site, status=1)}


@pytest.mark.parametrize(("markup", "expected"), CASES)
def test_what_a_browser_would_find_broken(project, markup, expected):
    project.write({**FILES, "index.html": page("Home", markup)})
    assert broken(project) == sorted(expected)


def test_a_server_gives_the_same_findings_as_the_folder(project, host):
    cases = {f"{n}.html": page("Case", markup) for n, (markup, _) in enumerate(CASES)}
    project.write({**FILES, **cases, "index.html": page("Home", links(*cases))})
    expected = sorted(link for _, links_ in CASES for link in links_)
    assert broken(project, target=host.url) == expected


def test_chromium_loads_just_what_the_check_takes_for_loaded(project, host, tab):
    markup = """<style>@import 'a.css'; /* url(x1) */ h1 {background: image-set("b.png" 1x)}
    p {background: url(c\\(.png); content: "url(x2)"} @namespace svg url(x3);</style>
    <img srcset="d,1.png 1x"><div src="x4"></div><template><img src="x5"></template>
    <iframe srcdoc="<img src=e.png>"></iframe><input type=image src="f.png">"""
    project.write({"index.html": page("Home", markup, head='<link rel="icon" href="data:,">')})
    tab.goto(host.url, wait_until="networkidle")
    assert broken(project) == sorted({path[1:] for path in host.paths} - {""})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-2"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_and_letters_in_any_encoding(project, encoding, line_end):
    label = "iso-8859-2" if encoding == "iso-8859-2" else "utf-8"
    html = f'<meta charset="{label}">\n<a href="żuk.html">\n<style>\na{{b:url(ż1)}}</style>\n<img\nsrc="ż2">'
    css = f'@charset "{label}";\n/*\n*/ a {{b: url(żuk.html)\nurl(ż3)}}'
    files = {"index.html": html, "s.css": css}
    project.write({name: text.replace("\n", line_end).encode(encoding) for name, text in files.items()})
    project.write({"żuk.html": ""})
    found = [(f["page"], f["line"], f["link"]) for f in project.json("check", project.site, status=1)]
    assert found == [("index.html", 4, "ż1"), ("index.html", 5, "ż2"), ("s.css", 4, "ż3")]


def test_the_habits_of_the_host(project):
    written = ["faq", "faq#no", "bare/", "app/", "/docs/faq.html", "https://agri.test/docs/no.html"]
    project.write({**FILES, "app/default.aspx": "", "index.html": page("Home", links(*written))})
    assert broken(project) == ["/docs/faq.html", "app/", "bare/", "faq", "faq#no"]
    habits = ["--clean-urls", "--index", "default.aspx", "--root", "https://agri.test/docs"]
    assert broken(project, *habits) == ["bare/", "faq#no", "https://agri.test/docs/no.html"]
    project.configure("host: {root: /docs/, clean_urls: true, listings: true}")
    assert broken(project, target="DOCS") == ["faq#no"]


def test_a_link_that_forgets_the_prefix(project):
    project.write({"index.html": page("Home", links("/faq.html", "/shop/")), "faq.html": page("FAQ")})
    found = project.json("check", project.site, "--root", "docs")
    assert [(f["severity"], f["fix"]) for f in found] == [("warning", "/docs/faq.html"), ("unknown", "")]
    project.run("check", project.site, "--root", "docs", "--strict", status=1)


def test_near_spellings(project):
    expected = {
        "Guide.html#setup": "guide.html#setup",
        "giude.html": "guide.html",
        "/faq": "/faq.html",
        "./k.html?q": "./lib/k.html?q",
        "guide.html#Setup:~:text=x": "guide.html#setup:~:text=x",
        "me@host.test": "mailto:me@host.test",
        "www.agri.org/pigs": "https://www.agri.org/pigs",
        "htp://agri.test/": "http://agri.test/",
        "p2.png": "",
        "p@2x.png": "",
        "zebra.html": "",
        "bare/": "",
        "guide.html/": "guide.html",
        "my note/": "my%20notes/",
    }
    project.write({**FILES, "index.html": page("Home", links(*expected))})
    assert fixes(project) == expected


def test_one_bad_footer_link_is_one_entry(project):
    project.write({f"{'d/' * n}p.html": page("P", links("../" * n + "legal.html")) for n in range(8)})
    text = project.run("check", project.site, status=1).stdout
    assert text.count("error: ") == 1
    assert "error: legal.html: there is no such file\n" in text
    assert "and 3 more" in text
    assert "8 pages, 8 links: 8 errors at 1 target" in text
    assert project.run("check", project.site, "-v", status=1).stdout.count("p.html:5: ") == 8


def test_ignoring_links_and_leaving_pages_out(project):
    project.write(
        {
            "index.html": page("Home", links("api/a.html", "b.html?x=[1]", "c.pdf", "drafts/d.html#no")),
            "drafts/d.html": page("Draft", links("../api/z.html", "e.html")),
        }
    )
    options = ["--ignore", "API/*", "--ignore", "?x=[1]", "--ignore", "*.pdf"]
    assert broken(project, *options) == ["drafts/d.html#no", "e.html"]
    assert broken(project, *options, "--exclude", "drafts") == ["drafts/d.html#no"]
    project.configure("ignore: ['*.html*', '*.pdf']")
    assert broken(project, target="DOCS") == []


def test_one_page_by_itself(project):
    project.write({"a.html": page("A", links("b.html#no")), "b.html": page("B", links("no.html"))})
    assert broken(project, target=project.site / "a.html") == ["b.html#no"]


def test_one_page_in_a_sub_folder(project):
    project.write(
        {"a/b/p.html": links("../../i.png", "/top.html", "../no.html"), "i.png": "", "top.html": "."}
    )
    assert broken(project, target=project.site / "a/b/p.html") == ["../no.html"]


def test_xhtml_and_svg_files(project):
    xhtml = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="no.js"/></head>'
    svg = '<?xml version="1.0"?><svg><a xlink:href="x.xhtml#q"/><image href="nö.png"/></svg>'
    project.write({"x.xhtml": xhtml + '<body><a id="q" href="no.html"/></body></html>', "i.svg": svg})
    assert broken(project) == ["no.html", "no.js", "nö.png"]
    project.run("move", project.site, "x.xhtml", "d/x.xhtml")
    assert broken(project) == ["../no.html", "../no.js", "nö.png"]


def test_annotations_name_the_file_and_hold_text_only(project, monkeypatch):
    project.write({"a,b.html": page("A", links("100%\n::set-env name=X::y"))})
    monkeypatch.chdir(project.root)
    lines = project.run("check", "DOCS", "--format", "github", status=1).stdout.splitlines()
    assert (
        lines[0] == "::error file=site/a%2Cb.html,line=5::"
        "a,b.html:5: 100%25%0A::set-env name=X::y: there is no such file"
    )
    assert len(lines) == 2


def test_private_files_are_not_served_and_not_read(project):
    project.write({"index.html": page("Home", links("drafts/d.html")), "drafts/d.html": links("no.html")})
    project.configure("exclude: [drafts]")
    (flaw,) = project.json("check", "DOCS", status=1)
    assert (flaw["link"], "private" in flaw["problem"]) == ("drafts/d.html", True)


def test_logical_links_and_lrns(project):
    fish = project.sibling("Fish")
    fish.publish({"index.html": page("Fish", section("Carp"))})
    markup = links("lrn:Fish#carp", "lrn:Fish#crap", "lrn:Fowl", "/lrn/Fish/carp", "/lrn/Fish/cod", "feeding")
    project.publish({"index.html": page("Home", section("Feeding"), markup)}, status=1)
    assert broken(project, target="DOCS") == ["/lrn/Fish/cod", "lrn:Fish#crap", "lrn:Fowl"]

    project.write(
        {"index.html": page("Home", '<a urn="Fish#carp">', '<a urn="Fish#carp" href="/lrn/Fish/carp">')}
    )
    assert [(f["link"], f["severity"]) for f in project.json("check", "DOCS")] == [("Fish#carp", "warning")]
    fish.publish({"index.html": page("Fish")})
    assert broken(project, target="DOCS") == ["/lrn/Fish/carp", "Fish#carp"]


@pytest.fixture
def restructured(project):
    feeding, housing = section("Feeding"), section("Housing")
    project.publish(
        {
            "index.html": page("Home"),
            "pigs/index.html": page("Pigs", feeding, housing, section("Slaughter"), '<p id="plain">'),
            "cows.html": page("Cows", section("Milking")),
        }
    )
    project.publish(
        {
            "index.html": page("Home"),
            "swine/index.html": page("Pigs", feeding, '<p id="plain">'),
            "sties.html": page("Sties", housing),
            "cows.html": page("Cows", section("Milking", id="milk")),
        }
    )
    return project


def test_the_table_knows_where_things_went(restructured):
    sure = {
        "pigs/": "swine/",
        "/pigs": "/swine",
        "./pigs/index.html?a=1&amp;b#feeding": "./swine/index.html?a=1&amp;b#feeding",
        "pigs/#plain": "swine/#plain",
        "pigs/#housing:~:text=a": "sties.html#housing:~:text=a",
        "cows.html#milking": "cows.html#milk",
    }
    unsure = ["pigs/#slaughter", "pigs/#never", "Cows.html"]

    def written(hrefs):
        return f"<!-- pigs/ -->\r\n<textarea><a href='pigs/'></textarea>\xe9{links(*hrefs)}".encode("latin-1")

    restructured.write({"old.html": written([*sure, *unsure])})
    found = {flaw["link"]: flaw for flaw in restructured.json("check", "DOCS", status=1)}
    assert "“Slaughter” is lost" in found["pigs/#slaughter"]["problem"]
    assert [link for link, flaw in found.items() if not flaw["sure"]] == unsure

    before = snapshot(restructured.site)
    assert restructured.run("check", restructured.site, "--fix", status=1).stderr.count(
        "Fixed old.html:"
    ) == len(sure)
    assert snapshot(restructured.site) == before | {"old.html": written([*sure.values(), *unsure])}
    assert broken(restructured, target="DOCS") == sorted(unsure)


def test_the_table_is_not_sure_of_a_target_that_has_gone_since(restructured):
    restructured.write({"old.html": links("pigs/#housing")})
    (restructured.site / "sties.html").unlink()
    restructured.run("check", "DOCS", "--fix", status=1)
    assert restructured.read("old.html") == links("pigs/#housing")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["DOSC"], "Did you mean DOCS?"),
        (["http://"], "not a valid URL"),
        (["{root}", "--fix"], "no infostructure"),
        (["DOCS", "--root", "c:x"], "--root"),
        (["http://127.0.0.1:1/"], "the connection failed"),
    ],
)
def test_what_cannot_run_says_why(project, arguments, message):
    arguments = [argument.format(root=project.root) for argument in arguments]
    assert message in project.run("check", *arguments, status=2).stderr


def test_a_fix_keeps_the_query_and_fragment_and_takes_no_file_for_an_address(project):
    home = {"index.html": page("Home", links("report@2024.pdf", "p.html?v=2#deep"))}
    project.publish(home | {"report@2024.pdf": "%PDF", "p.html": page("Pigs")})
    project.publish(home | {"report-2024.pdf": "%PDF", "other.html": page("Other", links("report-2024.pdf"))})
    project.run("bind", "DOCS", "p.html", "https://else.test/p.html")
    project.run("check", "DOCS", "--fix")
    assert links("report-2024.pdf", "https://else.test/p.html?v=2#deep") in project.read("index.html")


def test_a_suggestion_keeps_nothing_of_the_misspelling(project):
    hrefs = ["/lrn/DOCS/?name=Pigz", "htp://a.test\uff0ffaq"]
    project.publish({"index.html": page("Home", links(*hrefs)), "pigs.html": page("Pigs")})
    fixes = {flaw["link"]: flaw["fix"] for flaw in project.json("check", "DOCS", status=1)}
    assert (list(fixes), fixes[hrefs[0]]) == (hrefs, "/lrn/DOCS/pigs")


def test_every_guess_is_a_link_that_works(project):
    expected = {
        "format.html#varint_format": "format.html#varint",
        "format.html#walindex_fromat": "format.html#walindexformat",
        "format.html#zeroblob": "functions.html#zeroblob",
        "format.html#id2": "",
        "fromat.html#nothing": "format.html",
        "fromat.html#varint": "format.html#varint",
        "gone.html#zeroblob": "functions.html#zeroblob",
    }
    pages = {
        "format.html": '<p id="varint"><p id="walindexformat">',
        "functions.html": '<p id="zeroblob"><p id="id2"><p id="varint_format">',
    }
    project.write(pages | {"index.html": links(*expected, "/cdn-cgi/l/email-protection#6f0e")})
    assert fixes(project) == expected


def test_a_link_to_the_top_counts_from_the_base(project):
    project.write({"a.html": links("#"), "b.html": '<base href="gone/">' + links("#")})
    assert [(flaw["page"], flaw["target"]) for flaw in project.json("check", project.site, status=1)] == [
        ("b.html", "gone/")
    ]
