"""Read a config file, and report every problem in it with its key."""

import difflib
import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError
from mailimmune.paths import config_path


def load_config(name: str) -> Config:
    path = config_path(name)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise ConfigError(
            f"There is no config at {path}.", f"Create it with `mailimmune init {name}`."
        ) from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text.", "Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.", "Check its owner and mode.") from None
    return parse_config(name, text, path)


def parse_config(name: str, text: str, path: Path) -> Config:
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}.",
            'Write each setting once, as key = "text", with straight quotes.',
        ) from None
    try:
        return Config.model_validate({**document, "name": name}, context={"directory": path.parent})
    except ValidationError as error:
        problems = "".join(f"\n  {_describe(problem)}" for problem in error.errors())
        raise ConfigError(f"{path} needs fixing:{problems}") from None


def _describe(problem: ErrorDetails) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:]
    match problem["type"]:
        case "extra_forbidden" | "unexpected_keyword_argument":
            return f"{key}: unknown key. {_hint(problem['loc'])}"
        case "missing":
            return f"{key}: missing; add it."
        case "model_type" | "dataclass_type":
            return f"{key}: should be a table; start it with a [{key}] line."
        case "tuple_type" if key == "rules":
            return "rules: start each rule with [[rules]], in double brackets."
        case _:
            return f"{key}: {problem['msg'].removeprefix('Value error, ').removeprefix('Input ')}."


def _hint(location: tuple[int | str, ...]) -> str:
    from mailimmune.config.sample import TABLES  # its TOML writer is of no use to a sound config

    word = str(location[-1]).lower().replace("-", "_")
    if word == "password":
        return "A password does not belong in the config; use password_command or password_file."
    siblings = TABLES[str(location[0])] if len(location) > 1 else TABLES
    homes = [table for table, keys in TABLES.items() if word in keys]
    if close := difflib.get_close_matches(word, siblings, n=1, cutoff=0.9 if homes else 0.6):
        return f"Did you mean {close[0]}?"
    if homes:
        return f"It belongs under [{homes[0]}]."
    return f"Known here: {', '.join(siblings)}."
