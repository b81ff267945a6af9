"""Which files are public: one answer for the build, the resolver, the exports, books and diffs."""

import gzip
import json

import pytest

from support.git import commit, git
from support.pages import links, page, prose, section
from support.project import snapshot
from support.servers import apache_with, eventually

KEY = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----\n"
SITE = {
    "index.html": page("Home"),
    "answers.html": page("Answers", section("Forty-two")),
    "drafts/a.html": page("Draft"),
}


@pytest.fixture
def public(project, serve, tmp_path):
    """Builds, and gives those of `paths` that are public, on which every way out must agree."""

    def among(paths):
        project.build("--out", tmp_path / "built", status=None)
        project.run("export", "static", "DOCS", "-o", tmp_path / "exported", status=None)
        server = serve()
        served = {path for path in paths if server.get(f"/lrn/DOCS/{path.replace('#', '%23')}").status == 200}
        for copy in ("built", "exported"):
            assert snapshot(tmp_path / copy).keys() & set(paths) == served
        assert project.names().keys() & set(paths) <= served
        return served

    return among


def test_only_web_files_and_linked_ones_are_public(project, public):
    usual = [
        *(
            "a.css",
            "a.js.map",
            "f.woff2",
            "search/index.json",
            "objects.inv",
            "dl/a.tar.gz",
            "a.pdf",
            "feed.xml",
        ),
        *(".nojekyll", ".well-known/security.txt", ".well-known/acme/x", "CNAME", "_sources/secrets.rst.txt"),
    ]
    linked = [
        "dl/ex ample.py",
        "notes.md",
        "photo",
        "node_modules/lib/a.css",
        "node_modules/lib/f.ttf",
        "ca.pem",
    ]
    unlinked = [
        "secrets.yml",
        "db.sqlite3",
        "README.md",
        "node_modules/x/a.html",
        "package.json",
        "secrets.json",
    ]
    never = [
        "config.php",
        "config.php.gz",
        "form.cgi",
        "cgi-bin/a.pl",
        "answers.html~",
        "a.pdf.bak",
        "id_rsa",
        ".env",
    ]
    keys = {"server.pem": KEY, "account.json": repr(KEY)}
    project.write(dict.fromkeys([*usual, *linked, *unlinked, *never], "x") | keys)
    head = '<link rel="stylesheet" href="/node_modules/lib/a.css">'
    body = (
        links("dl/ex%20ample.py", "notes.md#top", "ca.pem", *never, *keys),
        '<img src="photo"> See README.md',
    )
    project.write(
        {"index.html": page("Home", *body, head=head), "node_modules/lib/a.css": "a{src:url(f.ttf)}"}
    )
    [told] = [line for line in project.build().stdout.splitlines() if line.startswith("Left out")]
    assert "account.json, id_rsa, server.pem (a key)" in told
    assert "Left out" not in project.build().stdout
    paths = [*usual, *linked, *unlinked, *never, *keys]
    assert public([path for path in paths if " " not in path]) == {*usual, *linked[1:]}
    assert "dl/ex ample.py" in project.names()


def test_include_publishes_more_but_keys_and_scripts_only_by_name(project, public):
    project.configure("include: [data/, '*.php', .htaccess]\nexclude: [data/b.bin]")
    paths = ["data/a.bin", "data/b.bin", "data/id_rsa", "data/.env", "a.php", ".htaccess", "a.bin"]
    project.write(dict.fromkeys(paths, "# x") | SITE)
    assert public(paths) == {"data/a.bin", "a.php", ".htaccess"}


def test_a_download_stays_public_when_its_last_link_goes(project, public):
    project.publish({"index.html": page("Home", links("a.py")), "a.py": "x"})
    project.write({"index.html": page("Home")})
    assert public(["a.py"]) == {"a.py"}


def test_what_git_ignores_is_private_only_in_a_repositorys_root(project, public):
    paths = ["local.json", "forced.json", "new.json", "out/a.html", "dist/a.js", "sub/local.txt"]
    ignores = {".gitignore": "local.json\nforced.json\nout/\ndist/\n", "sub/.gitignore": "*.txt"}
    project.write(dict.fromkeys(paths, "x") | ignores | {"index.html": page("Home", links(*paths))})
    git(project.root, "init")
    (project.root / ".gitignore").write_text("site/")
    assert public(paths) == set(paths)
    git(project.site, "init")
    git(project.site, "add", "--force", "forced.json")
    project.configure("include: [dist/]")
    assert public(paths) == {"forced.json", "new.json", "dist/a.js"}

    project.configure()
    (project.site / ".gitignore").unlink()
    project.build("--strict")
    assert project.where("out/a.html") == "live out/a.html"


def test_a_repository_within_the_base_has_its_own_word(project, public):
    project.write(SITE | {"sub/.gitignore": "local.json", "sub/local.json": "x", "sub/a.json": "x"})
    for folder in (project.site, project.site / "sub"):
        git(folder, "init")
    assert public(["sub/local.json", "sub/a.json"]) == {"sub/a.json"}


@pytest.mark.parametrize("hiding", ["exclude", ".gitignore", ".htaccess"])
def test_moving_a_folder_publishes_nothing_that_is_private_in_it(project, hiding):
    project.write(SITE | {"course/a.html": page("A"), "course/key.html": page("Key")})
    git(project.site, "init")
    rules = {".gitignore": "/course/key.html", ".htaccess": "Redirect 403 /course/key.html"}
    if hiding in rules:
        project.write({hiding: rules[hiding]})
    else:
        project.configure("exclude: [course/key.html]")
    project.build()
    assert "would be public" in project.run("move", "DOCS", "course", "lessons", status=2).stderr
    assert not (project.site / "lessons").exists()
    project.run("move", "DOCS", "course/key.html", "key.html")


HTACCESS = r"""
<Files grades.csv>
  Require all denied
</Files>
<FilesMatch "(?i)^(?!open).*\.XLSX$">
  <IfModule mod_authz_core.c>
    Require ip 10.0.0.0/8
  </IfModule>
  <IfModule !mod_authz_core.c>
    Require all granted
  </IfModule>
</FilesMatch>
<Files "old*">
  Order allow,deny
  Deny from all
</Files>
<Files oldest.txt>
  Order deny,allow
  Allow from all
</Files>
<Files ~ "^post">
  <Limit POST>
    Require all denied
  </Limit>
</Files>
<Files banned.txt>
  <RequireAll>
    Require all granted
    Require not ip 10.0.0.1
  </RequireAll>
</Files>
<Files inside.txt>
  <If "-R '10.0.0.0/8'">
    Require all granted
  </If>
  <Else>
    Require all denied
  </Else>
</Files>
SetEnvIf Request_URI /exam is_exam
Deny from env=is_exam
RedirectMatch 404 /hidden/
Redirect gone /past
RewriteEngine on
RewriteCond %{HTTP_HOST} !^intranet
RewriteRule ^staff - [F]
RewriteCond %{SERVER_PROTOCOL} !^HTTP
RewriteRule . - [F]
RewriteCond %{HTTP_REFERER} !^$
RewriteRule \.png$ - [F]
RewriteRule ^inner/logo - [L]
RewriteCond %{HTTP_USER_AGENT} badbot [NC,OR]
RewriteCond %{REQUEST_URI} \
  \.txt$
RewriteRule ^INNER/ - [NC,F]
"""


def test_htaccess_hides_what_apache_would(project, public, stopping, tmp_path):
    paths = [
        *("grades.csv", "sub/grades.csv", "marks.csv", "a.xlsx", "open.xlsx", "older.txt", "oldest.txt"),
        *("post.txt", "banned.txt", "hidden/a.html", "past/a.txt", "pasta.txt", "a.png", "inner/logo.txt"),
        *("inner/a.txt", "inner/a.pdf", "inside.txt", "exam.txt", "staff.txt"),
    ]
    project.write(
        dict.fromkeys(paths, "x") | {"index.html": page("Home", links(*paths)), ".htaccess": HTACCESS}
    )
    (folder := tmp_path / "apache").mkdir(mode=0o777)
    folder.chmod(0o777)
    site = f"DocumentRoot {project.site}\n<Directory />\nAllowOverride All\n</Directory>"
    apache = stopping(
        apache_with(site, ["authz_host", "access_compat", "alias", "rewrite", "setenvif"], folder)
    )
    open_to_all = {path for path in paths if apache.get(f"/{path}").status == 200}
    assert len(open_to_all) == 9
    assert public(paths) == open_to_all


def test_a_base_that_is_guarded_as_a_whole_needs_the_authors_word(project):
    project.write(SITE | {".htaccess": "AuthType Basic\nRequire valid-user"})
    assert "index.html is denied by .htaccess" in project.build(status=2).stderr
    project.configure("despite_htaccess: [/]")
    project.build()
    project.write({".htaccess": '<FilesMatch "(">\n</FilesMatch>'})
    assert ".htaccess:1: cannot tell which files" in project.build(status=2).stderr


def test_a_scripts_name_lasts_only_where_its_host_runs_it(project):
    project.configure("include: [form.php]")
    project.publish({"index.html": page("Home", links("form.php")), "form.php": "<?php"})
    project.configure("site: https://agri.test/")
    project.build("--strict")
    project.run("check", "DOCS")
    assert "form.php" in project.names()
    project.configure()
    project.build("--strict")
    assert "form.php" not in project.names()
    assert "a server script" in project.run("check", "DOCS", status=1).stdout


def test_a_compressed_twin_is_as_private_as_its_file(project, public):
    project.configure("exclude: [answers.html]")
    project.write(SITE | {f"{name}.html.gz": gzip.compress(b"x") for name in ("answers", "index")})
    assert public(["answers.html", "answers.html.gz", "index.html.gz"]) == {"index.html.gz"}


def test_a_download_that_is_linked_by_a_full_url_is_public(project, public):
    urls = [
        "https://agri.test/dl/a.bin",
        "https://agri.test/docs/b.bin",
        "https://code.test/ann/docs/blob/c.yml",
    ]
    paths = ["dl/a.bin", "b.bin", "c.yml", "client_secret_12.json", "site-backup.zip", "git-credential.txt"]
    project.write(dict.fromkeys(paths, "x") | {"index.html": page("Home", links(*urls))})
    assert public(paths) == {"dl/a.bin", "b.bin", "git-credential.txt"}


def test_a_search_index_that_has_only_an_excluded_pages_title_is_reported(project):
    project.configure("exclude: [answers.html]")
    index = 'Search.setIndex({"docnames":["answers"],"titles":["Answers"]})'
    assert "searchindex.js: is public" in project.publish(SITE | {"searchindex.js": index}).stderr


def test_a_name_that_is_not_utf_8_meets_the_patterns(project):
    project.configure("exclude: [answers.html]")
    assert "caf?.html: left out" in project.publish(SITE | {"caf\udce9.html": page("Café")}).stderr


def test_a_copy_of_a_pages_source_is_as_private_as_the_page(project, public):
    project.configure("exclude: [answers.html, /key/]")
    sources = [
        f"_sources/{name}" for name in ("answers.rst.txt", "answers.ipynb", "key.md.txt", "index.rst.txt")
    ]
    project.write(SITE | {"key/index.html": page("Key")} | dict.fromkeys(sources, "text"))
    assert public(sources) == {"_sources/index.rst.txt"}


@pytest.mark.parametrize("excluded", ["answers.html", "drafts/"])
def test_a_search_index_that_quotes_an_excluded_page_fails_a_strict_build(project, excluded):
    project.configure(f"exclude: [{excluded}]")
    entries = {"answers.html": prose("Answers"), "drafts/a.html": prose("Draft")}
    project.write(
        SITE | {"search.json": json.dumps(entries), "app.js": "open('answers.html', 'drafts/a.html')"}
    )
    for _ in ("first", "unchanged"):
        findings = [row for row in project.json("build", "--strict", status=1) if row["event"] == "finding"]
        assert [finding["page"] for finding in findings] == ["search.json"]
    project.write({"search.json": json.dumps({"index.html": prose("Home")})})
    project.build("--strict")


@pytest.mark.parametrize(
    "typed",
    [
        "answers.html, drafts/",
        "'answers.html; drafts/'",
        "answers.html drafts/",
        "\n  answers.html\n  drafts",
        ">\n  answers.html\n  drafts/",
        "|\n  # both\n  answers.html\n\n  - drafts/  # later",
        "\n  -answers.html\n  -drafts/",
        "[“answers.html”, ‘drafts/’]",
        "[../site/answers.html, '{root}/site/drafts/']",
        "['https://agri.test/x/%61nswers.html', '{{drafts,other}}/**']",
    ],
)
def test_a_mistyped_exclude_is_read_as_meant(project, typed):
    project.configure(f"site: https://agri.test/x/\nexclude: {typed.format(root=project.root)}")
    assert "matches nothing" not in project.publish(SITE).stdout
    assert set(project.targets("path")) == {"index.html"}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (
            "exclude: [site/answers.html]",
            "starts with the base, but patterns count from within it. Write /answers",
        ),
        ("exclude: [../elsewhere/a.html]", "is not below the base"),
        ("exclude:\n  my notes.html\n  drafts/", "Start each with a dash"),
        ("exclude: *.html", "not valid YAML"),
        ("excludes: [answers.html]", "Did you mean exclude"),
    ],
)
def test_an_exclude_that_cannot_be_read_stops_everything(project, serve, tmp_path, typed, cause):
    project.publish(SITE)
    server = serve()
    project.configure(typed)
    for command in (
        ["build"],
        ["export", "static", "DOCS", "-o", tmp_path / "out"],
        ["diff", project.site, project.site],
    ):
        assert cause in project.run(*command, status=2).stderr
    eventually(lambda: server.get("/lrn/DOCS/answers.html").status == 503)


def test_a_pattern_that_matches_nothing_is_reported(project):
    project.configure("exclude:\n  - anwsers.html\n  - drafts/\n  - drafts/a.html\nunnamed: [404.html]")
    for _ in range(2):
        told = [line for line in project.publish(SITE).stdout.splitlines() if "nothing" in line]
        assert told[0].startswith(
            "DOCS.yaml:3: `exclude`: anwsers.html matches nothing. Did you mean answers.html"
        )
        assert len(told) == 1
    project.configure("exclude: drafts private")
    assert "write [drafts, private]" in project.build(status=2).stderr


def test_an_excluded_page_takes_its_protected_links_along(project, serve, tmp_path):
    settings = "lrn: /lrn/DOCS\nprotect: ['**']\n"
    project.configure(settings)
    shared, own = "https://shared.example/", "https://secret.example/"
    project.publish(
        {"index.html": page("Home", links(shared)), "answers.html": page("A", links(shared, own))}
    )
    project.run("export", "static", "DOCS", "-o", tmp_path / "out")
    project.configure(f"{settings}exclude: [answers.html]")
    for _ in range(2):
        project.run("export", "static", "DOCS", "-o", tmp_path / "out")
        everything = repr(snapshot(tmp_path / "out")) + serve().get("/lrn/DOCS?frags=all").text
        assert ("shared.example" in everything, "secret" in everything, "answers" in everything) == (
            True,
            False,
            False,
        )
        project.build()


def test_books_and_diffs_of_a_base_keep_its_secrets(project, tmp_path):
    project.configure("exclude: [answers.html, guide/key.*]")
    guide = {
        "guide/index.html": page("Guide", links("key.html"), '<img src="key.svg">'),
        "guide/key.html": page("Forty-two"),
    }
    project.write(
        SITE
        | guide
        | {"index.html": page("Home", links("answers.html", "guide/")), "guide/key.svg": "<svg/>"}
    )
    for start in ("DOCS", project.site, project.site / "guide", project.site / "index.html"):
        project.run("flatten", start, "-o", tmp_path / "book.html", status=None)
        book = (tmp_path / "book.html").read_text()
        assert ("Guide" in book, "Forty-two" in book, "image/svg" in book) == (True, False, False)

    old = project.sibling("OLD")
    old.file(".yaml").unlink()
    old.write({"index.html": page("Home"), "answers.html": page("Answers", section("Forty-one"))})
    for sides in ((old.site, project.site), (project.site, old.site)):
        told = project.run("diff", *sides, status=1).stdout
        assert ("guide/index.html" in told, "answers" in told, "key" in told) == (True, False, False)


def test_a_draft_gets_no_short_names_and_is_in_no_list(project, serve):
    noindex = '<meta name="ROBOTS" content="NoIndex, follow">'
    project.publish({"index.html": page("Home"), "apples.html": page("Apples")})
    drafts = {
        "apples.html": page("Apples", head=noindex),
        "new.html": page("Beans", section("Soaking"), head=noindex),
    }
    project.publish({"index.html": page("Home"), **drafts}, "--strict")
    assert set(project.targets("short")) == {"home", "apples"}
    server = serve()
    for query in ("frags", "frags=all", "List"):
        listed = server.get(f"/lrn/DOCS/?{query}").text
        assert ("index.html" in listed, "apples" in listed, "new.html" in listed) == (True, False, False)
    assert [server.get(f"/lrn/DOCS/{name}").status for name in ("apples", "new.html")] == [302, 200]

    project.publish({"index.html": page("Home", head=noindex), **drafts})  # a preview of the whole site
    assert "soaking" in project.names()
    assert project.file(".names").read_text().startswith("# weblinker names 1")


def test_a_forgotten_page_takes_its_sections_along(project):
    project.publish(SITE)
    git(project.root, "init")
    commit(project.root)
    project.run("forget", "DOCS", "answers.html")
    (project.site / "answers.html").unlink()
    commit(project.root)
    project.build("--strict")
    assert not any(word in data.lower() for data in project.committed() for word in (b"forty", b"answers"))


def test_a_file_whose_name_holds_a_newline_gets_no_name(project, serve):
    assert "a?b.html: left out" in project.publish(SITE | {"a\nb.html": page("Odd")}).stderr
    assert serve().get("/lrn/DOCS/a%0Ab.html").status == 404
