"""nltk's Porter stemmer, without the rest of nltk."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec, module_from_spec


def load_stemmer() -> Callable[[str], str]:
    """Importing anything from nltk runs an __init__ that loads all of it: half a second and 27 MB.

    The stemmer needs none of that, so empty packages stand in while it is imported.
    """
    stand_ins = [] if "nltk" in sys.modules else ["nltk", "nltk.stem"]
    try:
        for name in stand_ins:
            if spec := find_spec(name):
                sys.modules[name] = module_from_spec(spec)
        stem: Callable[[str], str] = import_module("nltk.stem.porter").PorterStemmer().stem
    finally:
        if stand_ins:
            for name in [name for name in sys.modules if name.partition(".")[0] == "nltk"]:
                del sys.modules[name]
    return stem
