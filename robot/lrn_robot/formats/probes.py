"""Requests that no reader made: scanners' probes for weak spots, and what programs ask of every site."""

import re

_PROBE = re.compile(
    r"""
    (?:^|/)\.  # dot files and climbing
    | [\x00-\x1f\x7f\\<>"`|] | \$[{(] | ;\s*(?:cat|wget|curl|rm|id)\b
    | \bunion\s+select\b | (?:^|/)etc/passwd
    | (?:^|/)(?:wp-(?:admin|includes|json|content/(?:plugins|themes))|cgi-bin|vendor/phpunit|phpmyadmin[^/]*
        |actuator|boaform|autodiscover|_ignition|_profiler|hnap1|web-inf|meta-inf|server-status)(?:/|$)
    | ^(?:admin|administrator|login|pma|wp|wordpress|owa|ecp|solr|telescope|geoserver|manager/html
        |remote/login)(?:/(?:index\.\w+)?)?$
    | (?:^|/)(?:wp-[\w-]+|xmlrpc|(?:php)?info|adminer|admin|login|shell|cmd|config|configuration|db
        |upload|test|eval-stdin|[^/]{1,2}|\d+)\.(?:php\d?|aspx?|jsp|cgi)$
    | \.(?:env|sql|sqlite3?|db|bak|old|orig|save|swp|ini|pem|key|log|action)(?:\.(?:gz|zip))?$ | ~$
    | (?:^|/)(?:id_rsa|web\.config|wlwmanifest\.xml|composer\.(?:json|lock)|docker-compose\.ya?ml
        |(?:config|credentials|secrets?|appsettings|package)\.(?:json|ya?ml))$
    | ^(?:backups?|site|www|web|db|dump|archive|old|public_html)\.(?:zip|rar|7z|tar|tgz|tar\.gz)$
    | ^(?:favicon\.ico|apple-touch-icon[^/]*|(?:robots|ads|app-ads|humans|security|llms)\.txt
        |sitemap[\w-]*\.xml(?:\.gz)?|browserconfig\.xml|crossdomain\.xml|sellers\.json)$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_probe(path: str) -> bool:
    """Says whether an unescaped path, less its first slash, was never a link to a page."""
    return _PROBE.search(path) is not None
