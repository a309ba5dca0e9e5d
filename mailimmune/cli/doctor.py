"""`doctor`: find what is wrong, and say what to do."""

from dataclasses import asdict

import click

from mailimmune.cli.common import echo_json, examples, json_option, name_argument
from mailimmune.text import printable

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_RESULT_WIDTH, _CHECK_WIDTH = 9, 14


@click.command(epilog=examples("mailimmune doctor home", "mailimmune doctor home --report"))
@name_argument
@json_option
@click.option("--report", is_flag=True, help="Print only the report for a bug, which has no personal data.")
def doctor(name: str, as_json: bool, report: bool) -> None:
    """Check the config, server, folders, state and service.

    Changes nothing. Exits 1 if a check fails.
    """
    from mailimmune.operations.doctor import Result, bug_report, findings

    found = []
    for finding in findings(name):
        found.append(finding)
        if not as_json and not report:
            result = click.style(finding.result.ljust(_RESULT_WIDTH), fg=_COLOURS[finding.result])
            lines = map(printable, f"{finding.detail}\n{finding.remedy}".strip().split("\n"))
            indent = "\n" + " " * (_RESULT_WIDTH + _CHECK_WIDTH)
            click.echo(result + finding.check.ljust(_CHECK_WIDTH) + indent.join(lines))
    if as_json:
        echo_json([asdict(finding) for finding in found])
    else:
        click.echo(
            "" if report else "\nFor a bug report, paste these lines. They hold no personal data.\n\n",
            nl=False,
        )
        click.echo("\n".join(map(printable, bug_report(found).split("\n"))))
    if any(finding.result is Result.FAILED for finding in found):
        raise click.exceptions.Exit(1)
