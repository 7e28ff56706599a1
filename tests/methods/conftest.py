from tests.cli.conftest import exp  # noqa: F401
