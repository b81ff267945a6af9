"""`lrn import apache`, against what real Apache answers for the same tree."""

import random
from urllib.parse import unquote

import pytest

from support.hosts import start_host
from support.pages import page

BROWSER = {"Accept": "text/html,*/*;q=0.8", "User_Agent": "Mozilla/5.0"}
CLIENTS = [BROWSER, {"Accept": "text/turtle"}, {"Accept": "application/ld+json", "Accept_Language": "de"}, {}]
TREE = {
    "": r"""
RewriteEngine On
RewriteBase /
Redirect permanent /old.html https://a.test/new.html
Redirect /manual/ https://a.test/docs/
Redirect gone /dead
RedirectMatch 301 (?i)^/Shop/(.*)\.php$ https://shop.test/$1?from=old#top
RedirectMatch ^(/blog/.*)$ https://blog.test$1
RedirectMatch \.bak$ https://a.test/backups
RewriteCond %{REQUEST_FILENAME} !-f
RewriteCond %{QUERY_STRING} (?:^|&)id=(\d+)
RewriteRule ^item\.php$ /items/%1? [R=301,L]
RewriteRule ^find/(.+) https://a.test/?q=$1 [R,QSA,L]
RewriteRule ^(?!keep)tmp/.* https://a.test/$0 [R=307,L]
RewriteRule (^|/)secret$ - [F]
RewriteRule any https://a.test%{REQUEST_URI} [R=308,L,NC]
""",
    "onto": r"""
Header set Access-Control-Allow-Origin *
SetEnvIf Request_URI ^.*$ HOME=https://o.test/onto
SetEnvIf Accept ^ EXT=rdf
SetEnvIf Accept turtle EXT=ttl
SetEnvIf Accept html EXT=html
<IfModule mod_rewrite.c>
  RewriteCond %{HTTP_ACCEPT} !turtle.*html
  RewriteCond %{HTTP_ACCEPT} text/html [OR]
  RewriteCond %{HTTP_USER_AGENT} ^Mozilla/
  RewriteRule ^([A-Z]\w+)$ %{ENV:HOME}/index.html#$1 [R=303,L,NE]
  RewriteCond %{HTTP:Accept-Language} ^de
  RewriteRule ^/?$ %{ENV:HOME}/de [R=303,L]
  RewriteCond %{ENV:EXT} ^(rdf|ttl)$
  RewriteRule ^(\d\.\d)?/?$ \
      %{ENV:HOME}/$1/o.%{ENV:EXT} [R=303,L]
  RewriteRule ^(?:a|B)$|^c/ "https://o.test/a b" [R,L,NC]
  RewriteCond %{HTTP_ACCEPT} .+
  RewriteRule ^$ - [R=406,L]
</IfModule>
""",
    "onto/terms": "Redirect 303 /onto/terms/pig https://o.test/pig\nRedirect /elsewhere https://o.test/never",
    "onto/own": "RewriteEngine on\nRewriteBase /onto/own\nRewriteRule ^here$ there [R=301,L]",
    "onto/heir": "RewriteOptions Inherit\nRewriteRule ^mine$ https://o.test/mine",
    "flow": r"""
RewriteRule ^stop - [L]
RewriteCond %{HTTP_ACCEPT} turtle
RewriteRule ^v(\d)/ - [E=V:t$1]
RewriteRule ^jump - [S=1]
RewriteRule ^(stop|jump|go) https://f.test/first [R,L]
RewriteRule ^nol$ https://f.test/overridden [R=301]
RewriteRule ^v https://f.test/v%{ENV:V} [R,L]
RewriteRule ^(.*)\.yml$ files/$1.yaml
RewriteRule ^(.+)$ https://f.test/last/$1 [R=303,L]
""",
}
PATHS = """
old.html old.html/x old.htmlx manual/a%20b?x=1 dead/x SHOP/a/b.php?y blog/2020/x a/b.bak item.php?a&id=7
item.php?id=x find/pigs?page=2 tmp/a secret a/secret mANY/x onto onto/ onto/Pig onto/pig onto/1.0
onto/1.0/ onto/b onto/c/d onto/any onto/x.bak onto/terms onto/terms/ onto/terms/pig/x onto/terms/Cow
elsewhere onto/own onto/own/here onto/own/Pig onto/own/any onto/heir/mine onto/heir/Pig flow/stop
flow/jump flow/go flow/nol flow/v1/x flow/v flow/a.yml flow/other?q=1 nothing
"""


def write_tree(root, tree):
    for folder, text in tree.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        (root / folder / ".htaccess").write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def answers(server, paths):
    def answer(path, client):
        status, location = server.get(f"/{path}", **client).redirect
        return status, unquote(location or "").removeprefix(server.url)

    return {(path, number): answer(path, client) for path in paths for number, client in enumerate(CLIENTS)}


@pytest.fixture
def compared(project, serve, stopping, tmp_path):
    def compare(tree, paths):
        root = write_tree(tmp_path / "tree", tree)
        [report] = project.json("import", "apache", root, "--name", "ids")
        (tmp_path / "run").mkdir()
        theirs = answers(stopping(start_host("apache", root, tmp_path / "run")), paths)
        assert answers(serve("--root", "ids"), paths) == theirs
        return report, theirs

    return compare


def test_the_resolver_answers_as_apache_did(compared):
    report, theirs = compared(TREE, PATHS.split())
    assert {status for status, _ in theirs.values()} == {301, 302, 303, 307, 308, 403, 404, 406, 410}
    assert [(one["page"], one["line"]) for one in report["findings"] if one["severity"] == "error"] == [
        ("onto/terms/.htaccess", 2)
    ]


@pytest.mark.parametrize("seed", range(2))
def test_so_it_does_for_made_up_trees(compared, seed):
    rng = random.Random(seed)
    patterns = ["^$", "^a$", "^(a|b)/?$", "b", "^(.+)/(.*)$", r"^(\w)\.x$", "^.*$", "!^a", "^A"]
    conditions = [
        "%{HTTP_ACCEPT} turtle",
        "%{HTTP_ACCEPT} !html",
        "%{REQUEST_URI} b$",
        "%{ENV:E} 1",
        "%{QUERY_STRING} .",
    ]

    def line(folder, number):
        tests = [
            f"RewriteCond {one}{rng.choice(['', ' [OR]'])}\n"
            for one in rng.sample(conditions, rng.choice([0, 0, 1, 2]))
        ]
        start = f"{''.join(tests)}RewriteRule {rng.choice(patterns)}"
        target = f"https://t.test/{number}/$1/%{{ENV:E}}"
        return rng.choice(
            [
                f"{start} {target} [R=303,L]",
                f"{start} {target}?k [R,L,NC,QSA]",
                f"{start} - [{rng.choice(['L', 'S=1', 'G', f'E=E:{number % 2}'])}]",
                f"Redirect /{folder}/{rng.choice(['a', 'b/', 'a/b'])} https://r.test/{number}",
                f"SetEnvIf Accept {rng.choice(['json', 'turtle'])} E={number}",
            ]
        )

    folders = [
        f"t{top}{below}"
        for top in range(12)
        for below in ("", "/a", "/a/b")
        if not below or rng.random() < 0.6
    ]
    tree = {"": "RewriteEngine On"} | {
        folder: "\n".join(line(folder, n) for n in range(rng.randint(1, 6))) for folder in folders
    }
    compared(
        tree,
        [
            f"t{top}{rest}"
            for top in range(12)
            for rest in ("", "/", "/a", "/b?q", "/a/", "/a/b", "/a/b/a.x", "/A")
        ],
    )


def test_one_bad_file_spoils_nothing_else_and_each_line_is_listed(project, tmp_path, serve):
    bad = """RewriteEngine on
RewriteRule ^(a https://b.test/ [R,L]
RewriteRule ^(.*)\\.github$ https://$1.github.io/ [R,L]
RewriteCond %{HTTPS} off
RewriteRule ^ https://b.test/ [R,L]
RewriteRule ^api/ https://b.test/ [P]
php_value memory_limit 1G
<If "true">
Redirect /bad/if https://b.test/
</If>
RewriteRule ^/slash https://b.test/ [R,L]
RewriteRule ^good$ https://b.test/good [R,L]
RewriteRule . index.php [L]
"""
    closed = "Require valid-user\nRedirect /closed/a https://b.test/secret"
    fine = "Redirect /fine/caf\u00e9 https://b.test/fine\r\n".encode("utf-16")
    root = write_tree(
        tmp_path / "tree", {"bad": bad, "binary": b"\x00\x01\x02" * 9, "closed": closed, "fine": fine}
    )
    [report] = project.json("import", "apache", root, "--name", "ids")
    listed = {(one["page"], one["line"]): one["problem"] for one in report["findings"]}
    causes = {
        2: "not closed|missing )",
        3: "choose the host",
        5: "host or the scheme",
        6: "proxy",
        7: "no redirect",
        9: "<If>",
        11: "no slash",
        13: "in place",
    }
    assert listed.keys() == {
        *(("bad/.htaccess", line) for line in causes),
        ("binary/.htaccess", None),
        ("closed/.htaccess", 1),
    }
    for line, cause in causes.items():
        assert any(part in listed["bad/.htaccess", line] for part in cause.split("|"))
    server = serve("--root", "ids")
    asked = ["bad/good", "fine/caf%C3%A9", "bad/x.github", "closed/a"]
    assert [server.get(f"/{path}").redirect for path in asked] == [
        (302, "https://b.test/good"),
        (302, "https://b.test/fine"),
        (404, None),
        (403, None),
    ]


def test_a_second_import_changes_nothing_and_the_rules_can_be_edited(project, tmp_path):
    root = write_tree(tmp_path / "tree", TREE)
    project.run("import", "apache", root, "--name", "ids")
    rules = project.home / "ids.rules"
    first = rules.read_text()
    project.run("import", "apache", root, "--name", "ids")
    assert rules.read_text() == first
    rules.write_text(first.replace("language ~ ^de", "language ~ ^fr"))
    assert (
        project.json("resolve", "ids", "onto/", "--language", "fr")[0]["target"] == "https://o.test/onto/de"
    )
    rules.write_text(first.replace("language ~ ^de", "tongue ~ ^de"))
    assert "is no condition on accept" in project.run("resolve", "ids", "onto/", status=2).stderr


def test_a_webmasters_redirects_become_names_that_follow_their_content(project, tmp_path):
    project.configure("site: https://farm.test/docs/")
    project.publish({"index.html": page("Farm"), "pigs.html": page("Pigs")})
    text = """RewriteEngine On
RewriteCond %{REQUEST_URI} !^/docs/v1/keep
RewriteRule ^v1/(.*)$ /docs/$1 [R=301,L]
RewriteRule ^hogs\\.html$ /docs/pigs.html [R=301,L]
Redirect 301 /docs/swine.html https://farm.test/docs/pigs.html
"""
    project.run(
        "import",
        "apache",
        write_tree(tmp_path / "tree", {"": text}) / ".htaccess",
        "--name",
        "DOCS",
        "--strict",
    )
    project.publish({"index.html": page("Farm"), "animals/pigs.html": page("Pigs")})
    assert project.where("hogs.html", "swine.html") == ["moved animals/pigs.html"] * 2
    assert [row["target"] for row in project.json("resolve", "DOCS", "v1/a", "v1/keep", status=1)] == [
        "a",
        "",
    ]


def test_check_finds_the_rules_that_loop_or_never_apply(project, tmp_path):
    text = """RewriteEngine On
RewriteCond %{HTTP_ACCEPT} turtle [OR]
RewriteCond %{HTTP_ACCEPT} json
RewriteRule ^v(\\d+)$ https://o.test/$1 [R,L]
RewriteCond %{HTTP_ACCEPT} turtle
RewriteRule ^v(\\d+)$ https://o.test/never [R,L]
RewriteRule ^v(\\d+)$ https://o.test/else [R,L]
RewriteRule ^term/(.+)$ https://o.test/$1 [R,L]
RewriteRule ^term/[a-z]+\\.ttl$ https://o.test/never [R,L]
RewriteRule ^[ab]x$ https://o.test/some [R,L]
RewriteRule ^[abq]x$ https://o.test/more [R,L]
RewriteCond %{HTTP_USER_AGENT} ^curl
RewriteRule ^doc/(.*)$ /onto/doc/en/$1 [R,L]
RewriteRule ^page\\?id=(.*)$ https://o.test/never [R,L]
"""
    project.run("import", "apache", write_tree(tmp_path / "tree", {"onto": text}), "--name", "ids")
    found = {row["line"]: row["problem"] for row in project.json("check", "ids", status=1)}
    assert found.keys() == {6, 9, 13, 14}
    assert "onto/.htaccess:4) comes first" in found[6]
    assert "circle" in found[13]


@pytest.mark.parametrize("text", ["", "/old /new 301\n", "Options -Indexes\n"])
def test_what_has_no_redirect_is_refused(project, tmp_path, text):
    root = write_tree(tmp_path / "tree", {"": text})
    for path in (root, root / ".htaccess"):
        assert (
            "Redirect or RewriteRule"
            in project.run("import", "apache", path, "--name", "ids", status=2).stderr
        )
    assert not (project.home / "ids.yaml").exists()
