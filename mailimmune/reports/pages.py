"""Fill the templates. In HTML, everything is escaped."""

from typing import Any


def render(template: str, **values: Any) -> str:
    import jinja2  # the daemon needs it at most once a day

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mailimmune.reports"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
