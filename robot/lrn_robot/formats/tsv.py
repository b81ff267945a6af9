"""`lrn export tsv`: a redirect a line, with paths from the host's root."""

from lrn_core.addresses.paths import without_index
from lrn_core.addresses.queries import quote_query, split_query
from lrn_core.lookup.resolving import answer_of
from lrn_core.lookup.table import Table
from lrn_core.names.record import State
from lrn_core.rules.rule import GONE, STATUSES, Match
from lrn_robot.formats.redirects import Layout, Written, left_out

_HEADER = "old\tnew\tstatus\n"


def tsv_file(table: Table, layout: Layout) -> Written:
    """Returns the redirects as a table. Every name is a path here, as it is in an import."""
    lines, findings = [], []
    for record in table:
        path, parameters = split_query(record.name)
        source = layout.source(without_index(path) if parameters else path) + quote_query(parameters)
        if record.resolves and (not record.is_address or record.state is not State.LIVE):
            status = answer_of(record, as_asked=True).status
            lines.append((source, layout.location(layout.address_of(record)), status))
        elif record.state is State.GONE:
            lines.append((source, "", GONE))
    names = len(lines)
    for rule in table.rules:
        if rule.match is Match.EXACT and not (rule.varies or rule.when) and rule.status in STATUSES:
            target = layout.location(rule.target_for("")) if rule.targets else ""
            lines.append((layout.source(rule.pattern), target, rule.status))
        else:
            findings.append(left_out(rule, "a table has no patterns or conditions, and one target a row"))
    text = _HEADER + "".join(f"{old}\t{new}\t{status}\n" for old, new, status in lines)
    files, rules = {"": text.encode()}, len(lines) - names
    return Written(files, names, rules, findings, lambda data: data.startswith(_HEADER.encode()))
