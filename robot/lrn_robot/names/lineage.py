"""The addresses of several editions, each followed from one edition to the next, with nothing saved."""

from dataclasses import replace

from lrn_core.durations import today
from lrn_core.names.record import Records
from lrn_core.settings.model import Settings
from lrn_robot.match.fingerprints import Fingerprint
from lrn_robot.match.texts import PAIRS_OF_WHOLE_TEXT
from lrn_robot.names.report import Reuse
from lrn_robot.names.updating import update
from lrn_robot.site.survey import Survey, known_paths
from lrn_robot.support.findings import Finding


class Lineage:
    """What builds would have made of the editions, had they kept the whole text and no short names."""

    def __init__(self, settings: Settings) -> None:
        self._settings = replace(settings, publish="marked", names={})
        self._fingerprints: list[Fingerprint] = []
        self.records: Records = {}
        self.reused: list[Reuse] = []  # by the last edition
        self.findings: list[Finding] = []

    @property
    def known_paths(self) -> set[str]:
        return known_paths(self._settings, self.records)

    def add(self, edition: Survey, label: str) -> None:
        """Follows the addresses so far into the next edition, and adds its own."""
        self.records, self._fingerprints, findings, self.reused, _ = update(
            self.records, self._fingerprints, edition, self._settings, today(), pairs_kept=PAIRS_OF_WHOLE_TEXT
        )
        self.findings += [one._replace(page=f"{label}: {one.page}") for one in (*edition.warnings, *findings)]
