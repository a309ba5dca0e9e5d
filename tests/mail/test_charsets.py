import subprocess
import sys

PROGRAM = """
import tracemalloc
from mailimmune.daemon.memory import release_memory
from mailimmune.mail.charsets import to_text

to_text(b"plain", "")
tracemalloc.start()
to_text("Привет, как у тебя дела".encode("koi8-r"), "")
loaded = tracemalloc.get_traced_memory()[0]
release_memory()
print(loaded, tracemalloc.get_traced_memory()[0])
"""


def test_the_tables_for_guessing_a_charset_are_loaded_on_demand_and_handed_back():
    loaded, kept = map(int, subprocess.check_output([sys.executable, "-c", PROGRAM]).split())
    assert kept < loaded / 4
