"""`lrn check --fix`: the fixes that the name table is sure of."""

from collections import defaultdict

from lrn_core.errors import LrnError
from lrn_robot.check.check import check
from lrn_robot.check.flaws import Flaw
from lrn_robot.names.store import Store
from lrn_robot.publish.output import writing_into
from lrn_robot.site.mending import mended
from lrn_robot.site.scope import Scope
from lrn_robot.site.subject import Subject, as_infostructure, existing_folder
from lrn_robot.support.findings import Progress


def fix(subject: Subject, scope: Scope, progress: Progress) -> list[Flaw]:
    """Returns those that were mended. A read-only page is left, so the next check reports its links."""
    subject = as_infostructure(subject)
    if subject.infostructure is None:
        cause = "--fix applies what a name table is sure of, and this is no infostructure"
        raise LrnError(cause, "Make it one with `lrn add`, before pages move.")
    root = existing_folder(subject).root
    with Store(subject.infostructure).locked("check --fix"):
        report = check(subject, scope, progress=progress)
        assert report.host
        sure = [flaw for flaw in report.flaws if flaw.sure]
        changes: dict[str, dict[str, str]] = defaultdict(dict)
        for flaw in sure:
            changes[flaw.page][flaw.link] = flaw.fix
        # All are worked out first: two names may be one file, and a refusal should come before any write.
        results = {
            page: mended(document, (root / page).read_bytes(), links)
            for page, links in changes.items()
            if (document := report.host.document(page))
        }
        with writing_into(root, "check --fix") as folder:
            left = {page for page, data in results.items() if not folder.edit(page, data)}
    return [flaw for flaw in sure if flaw.page not in left]
