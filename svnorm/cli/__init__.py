"""A thin module per command: parse, call the library, report."""
