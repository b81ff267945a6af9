"""What the views share while the console runs."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from flask import (
    abort,
    current_app,
)

from lrn_console.web.workers import Job, Jobs
from lrn_core import home
from lrn_core.settings.file import read_settings
from lrn_robot.site.subject import Subject


@dataclass
class State:
    directory: Path
    jobs: Jobs
    maps: dict[str, Job] = field(default_factory=dict)  # the last reading of each site
    #: In the address of a site's own files, since a sandboxed page sends no cookie for its images.
    viewing_key: str = field(default_factory=secrets.token_urlsafe)


def state() -> State:
    found: State = current_app.extensions["lrn"]
    return found


def infostructure_called(name: str) -> home.Infostructure:
    """Only by its name: the console takes no folder or URL for one."""
    return home.infostructures(state().directory).get(name) or abort(
        404, f"There is no infostructure {name}."
    )


def subject_called(name: str) -> Subject:
    infostructure = infostructure_called(name)
    return Subject(infostructure.directory, read_settings(infostructure.settings_file), infostructure)
