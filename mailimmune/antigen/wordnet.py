"""Finding and installing WordNet's files. Cheap to import: `status` asks."""

import os
import sys
from pathlib import Path

from mailimmune.errors import MailimmuneError

WORDNET_REMEDY = "Run `sudo apt install wordnet-base`, or `mailimmune wordnet` to download nltk's copy."

DEBIAN_WORDNET = Path("/usr/share/wordnet")


def find_wordnet() -> Path | None:
    """A folder of WordNet's files, or nltk's wordnet.zip."""
    if (DEBIAN_WORDNET / "data.noun").is_file():
        return DEBIAN_WORDNET
    for folder in _nltk_folders():
        if os.access(folder / "corpora/wordnet/data.noun", os.R_OK):
            return folder / "corpora/wordnet"
        if os.access(folder / "corpora/wordnet.zip", os.R_OK):
            return folder / "corpora/wordnet.zip"
    return None


def install_wordnet() -> Path:
    """Download nltk's copy into ~/nltk_data, unless WordNet is already there."""
    if found := find_wordnet():
        return found
    import nltk

    problem = "WordNet could not be downloaded"
    remedy = "Check the network and try again, or run `sudo apt install wordnet-base`."
    try:
        nltk.download("wordnet", download_dir=str(Path.home() / "nltk_data"), quiet=True, raise_on_error=True)
    except (OSError, ValueError) as error:
        raise MailimmuneError(f"{problem}: {error}.", remedy) from error
    if found := find_wordnet():
        return found
    raise MailimmuneError(f"{problem}.", remedy)


def _nltk_folders() -> list[Path]:
    """Where nltk itself looks, which it would take a quarter of a second to ask."""
    chosen = [
        Path(folder).expanduser() for folder in os.environ.get("NLTK_DATA", "").split(os.pathsep) if folder
    ]
    usual = (Path.home(), sys.prefix, Path(sys.prefix, "share"), "/usr/share", "/usr/local/share")
    return chosen + [Path(parent, "nltk_data") for parent in usual]
