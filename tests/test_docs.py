"""The manual against the product."""

import os
import re
import shutil
import subprocess
from dataclasses import fields

import click
import pytest

from lrn_console.cli import lrn
from lrn_core.settings.file import load_settings
from lrn_core.settings.model import HostConfig, Link, Watch, WrittenRule, WrittenSettings, WrittenTest
from support.manual import DOCS, PAGES, blocks
from support.servers import BIN


def commands(group, path="lrn"):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


@pytest.mark.parametrize(
    "page", [DOCS / "tutorial.md", DOCS.parent / "README.md"], ids=lambda page: page.name
)
def test_the_steps_of_a_page_work_as_written(tmp_path, page):
    shutil.copytree(DOCS.parent / "sample", tmp_path / "sample")
    steps = "".join(blocks(page, "console")).split("$ ")[1:]
    assert steps
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    for step in steps:
        command, _, shown = (step, "", "") if "<<" in step else step.partition("\n")
        result = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        assert set(shown.splitlines()) <= set(result.stdout.splitlines())


def test_every_setting_is_documented_with_its_help():
    rows = (DOCS / "settings.md").read_text().splitlines()
    for model in (WrittenSettings, Link, HostConfig, Watch, WrittenRule, WrittenTest):
        for field in fields(model):
            name, description = field.metadata.get("alias", field.name), field.metadata["description"]
            assert any(row.startswith(f"| `{name}` |") and description in row for row in rows), name


@pytest.mark.parametrize(("name", "command"), list(commands(lrn)), ids=str)
def test_every_command_and_option_is_documented(name, command):
    section = (DOCS / "commands.md").read_text().split(f"\n## {name}\n")[1].split("\n## ")[0]
    options = {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
    assert {option for option in options - {"--json"} if option not in section} == set()


def ids_in(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_of_settings_are_valid(page):
    for path, fragment in re.findall(r"\]\((?!https?:|lrn:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not fragment or fragment in ids_in(target), (path, fragment)
    for example in blocks(page, "yaml"):
        load_settings((example if "base:" in example else f"base: site\n{example}").encode(), page)
