"""Requests that no reader made: scanners' probes for weak spots, and what programs ask of every site."""

import re

_PROBE = re.compile(
    r"""
    (?:^|/)\.  # dot files and climbing
    | [\x00-\x1f\x7f\\<>"`|] | \$[{(] | ;\s*(?:cat|wget|curl|rm|id)\b
    | \bunion\s+select\b | (?:^|/)etc/passwd
    | (?:^|/)(?:wp-(?:admin|includes|json|content/(?:plugins|themes))|vendor/phpunit|phpmyadmin[^/]*
        |actuator|boaform|autodiscover|_ignition|_profiler|hnap1|web-inf|meta-inf|server-status)(?:/|$)
    | (?:^|/)(?:wp-[\w-]+|xmlrpc|phpinfo|adminer|eval-stdin)\.php$
    | \.(?:env|sql|sqlite3?|db|bak|old|orig|save|swp|ini|pem|key|log|action)(?:\.(?:gz|zip))?$ | ~$
    | (?:^|/)(?:id_rsa|web\.config|wlwmanifest\.xml|composer\.(?:json|lock)|docker-compose\.ya?ml
        |(?:config|credentials|secrets?|appsettings|package)\.(?:json|ya?ml))$
    | ^(?:backups?|site|www|web|db|dump|archive|old|public_html)\.(?:zip|rar|7z|tar|tgz|tar\.gz)$
    | ^(?:favicon\.ico|apple-touch-icon[^/]*|(?:robots|ads|app-ads|humans|security|llms)\.txt
        |sitemap[\w-]*\.xml(?:\.gz)?|browserconfig\.xml|crossdomain\.xml|sellers\.json)$
    """,
    re.IGNORECASE | re.VERBOSE,
)
#: An old site may have had these, so they count only in a log, which has every stranger's guess.
_LIKELY_PROBE = re.compile(
    r"""
    ^(?:admin|administrator|login|pma|wp|wordpress|owa|ecp|solr|telescope|geoserver|manager/html
        |remote/login)(?:/(?:index\.\w+)?)?$
    | ^(?:admin/)?(?:info|admin|login|shell|cmd|config|configuration|db|upload|test|[^/]{1,2}|\d+)
        \.(?:php\d?|aspx?|jsp|cgi)$
    | (?:^|/)cgi-bin(?:/|$)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_probe(path: str, is_from_log: bool) -> bool:
    """Says whether an unescaped path, less its first slash, was never a link to a page."""
    return bool(_PROBE.search(path) or (is_from_log and _LIKELY_PROBE.search(path)))
