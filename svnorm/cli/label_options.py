"""The option that leaves out trials by their label."""

import click

ignore_label_option = click.option(
    "--ignore-label",
    "ignored_labels",
    metavar="LABEL",
    multiple=True,
    help="Leave out, and count, the lines of text lists with this label, such as spoof. Can be repeated.",
)
