"""What the views share while the console runs: its directory, and the jobs that run in the background."""

import secrets
import shutil
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread
from typing import Any, NamedTuple

from flask import abort, current_app, request

from lrn_console.web.returning import here
from lrn_core import home, limits
from lrn_core.errors import LrnError
from lrn_core.settings.file import read_settings
from lrn_robot.names.review import Decision
from lrn_robot.site.subject import Subject


@dataclass(eq=False)
class Job:
    """A long task, such as a build, that runs in a thread of its own."""

    id: str
    title: str
    template: str  # of its report
    site: str  # the infostructure's name, if it is about one
    folder: Path  # for the files that it makes
    form: object
    origin: str  # the page that it was started from
    started: float = field(default_factory=time.time)
    doing: dict[str, Any] = field(default_factory=lambda: {"task": "Starting", "done": 0, "total": None})
    result: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    is_over: bool = False

    def progress(self, task: str, done: int, total: int | None) -> None:
        self.doing = {"task": task, "done": done, "total": total}


Work = Callable[[Job], dict[str, Any]]


class Jobs:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._jobs: dict[str, Job] = {}
        self._lock = Lock()

    def __getitem__(self, id_: str) -> Job:
        return self._jobs.get(id_) or abort(404, "That report is no longer kept. Run it again.")

    def recent(self) -> list[Job]:
        return list(self._jobs.values())[::-1]

    def start(self, title: str, template: str, work: Work, site: str = "") -> Job:
        """Starts `work` in a thread. The same form sent twice, as by a double click, is one job."""
        form = (request.path, request.form.to_dict(flat=False))
        with self._lock:
            running = [job for job in self._jobs.values() if not job.is_over]
            if same := next((job for job in running if job.form == form), None):
                return same
            if len(running) >= limits.JOBS_AT_ONCE:
                abort(503, f"{len(running)} jobs are running. Try again when one has ended.")
            for old in [job for job in self.recent() if job.is_over][limits.JOBS_KEPT :]:
                shutil.rmtree(self._jobs.pop(old.id).folder, ignore_errors=True)
            id_ = secrets.token_hex(8)
            job = self._jobs[id_] = Job(id_, title, template, site, self._scratch / id_, form, here())
        Thread(target=_run, args=(job, work), daemon=True).start()
        return job


def _run(job: Job, work: Work) -> None:
    try:
        with LrnError.for_os_errors():
            job.result = work(job)
    except LrnError as error:
        job.error = str(error)
    except Exception:
        traceback.print_exc()
        job.error = "WebLinker itself failed. The terminal that runs the console has the details."
    finally:
        job.is_over = True


class Made(NamedTuple):
    """A decision that can be undone."""

    form: object  # as it was sent
    name: str
    decision: Decision


@dataclass
class State:
    directory: Path
    jobs: Jobs
    maps: dict[str, Job] = field(default_factory=dict)  # the last reading of each site
    decisions: dict[str, list[Made]] = field(default_factory=dict)  # for each site, the latest last
    deciding: Lock = field(default_factory=Lock)
    #: In the address of a site's own files, since a sandboxed page sends no cookie for its images.
    viewing_key: str = field(default_factory=secrets.token_urlsafe)


def state() -> State:
    found: State = current_app.extensions["lrn"]
    return found


def infostructure_or_404(name: str) -> home.Infostructure:
    """Returns the infostructure of that name, or answers 404. The console takes no folder or URL for one."""
    return home.infostructures(state().directory).get(name) or abort(
        404, f"There is no infostructure {name}."
    )


def subject_or_404(name: str) -> Subject:
    infostructure = infostructure_or_404(name)
    return Subject(infostructure.directory, read_settings(infostructure.settings_file), infostructure)
