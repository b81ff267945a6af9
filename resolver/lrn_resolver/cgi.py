"""The resolver as a CGI program, installed as `lrn-cgi`."""

from wsgiref.handlers import CGIHandler

from lrn_resolver.application import Resolver


def main() -> None:
    CGIHandler().run(Resolver())
