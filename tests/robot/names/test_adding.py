"""`lrn add` finds the host in the repository."""

import pytest
import yaml

from support.git import git
from support.pages import page
from support.project import Project

WORKFLOW = ".github/workflows/docs.yml"


def add(root, files, *options):
    """Adds a site two folders deep in a repository, and returns its host's settings and what was said."""
    (root / "repository").mkdir()
    git(root / "repository", "init")
    project = Project(root / "repository/manual", "NEW")
    project.file(".yaml").unlink()
    project.write({"index.html": page("Farm"), **{f"../../{path}": text for path, text in files.items()}})
    said = project.run("add", "NEW", project.site, *options).stdout
    project.build()
    settings = project.file(".yaml").read_text()
    return yaml.safe_load(settings).get("host"), said, settings


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        ("netlify.toml", "", "netlify"),
        ("manual/netlify.toml", "", "netlify"),
        ("vercel.json", '{"cleanUrls": false}', "vercel"),
        ("wrangler.jsonc", "{}", "cloudflare"),
        (".readthedocs.yaml", "", "readthedocs"),
        ("manual/site/.htaccess", "", "apache"),
        ("manual/site/CNAME", "agri.test", "github-pages"),
        ("Dockerfile", "FROM node AS build\nFROM nginx:alpine\n", "nginx"),
        (WORKFLOW, "- uses: actions/deploy-pages@v4", "github-pages"),
        (WORKFLOW, "# was: netlify deploy\n- run: mkdocs gh-deploy --force", "github-pages"),
        (WORKFLOW, "- run: npx wrangler pages deploy site", "cloudflare"),
        (".gitlab-ci.yml", "script: aws s3 sync site s3://farm", "s3"),
    ],
)
def test_a_sign_sets_the_kind(tmp_path, path, text, kind):
    host, said, _ = add(tmp_path, {path: text})
    assert host == {"kind": kind}
    assert f"as {path} shows" in said


@pytest.mark.parametrize("path", ["../netlify.toml", "shop/vercel.json", ".htaccess", WORKFLOW])
def test_what_is_not_about_this_site_sets_none(tmp_path, path):
    host, said, _ = add(tmp_path, {path: "- run: make test"}, "--json")
    assert (host, yaml.safe_load(said)["host"]) == (None, "")


def test_vercel_may_have_clean_urls(tmp_path):
    host, _, _ = add(tmp_path, {"vercel.json": '{"cleanUrls": true}', WORKFLOW: "- run: vercel deploy"})
    assert host == {"kind": "vercel", "clean_urls": True}


def test_signs_that_disagree_are_left_to_the_author(tmp_path):
    host, said, settings = add(tmp_path, {"netlify.toml": "", ".readthedocs.yml": ""})
    assert host is None
    for text in (said, settings):
        assert "netlify.toml shows netlify, .readthedocs.yml shows readthedocs" in text
