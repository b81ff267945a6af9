"""The Markdown, reStructuredText or AsciiDoc from which a generator makes the pages."""
