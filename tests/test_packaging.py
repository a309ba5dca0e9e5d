"""The wheel holds all that the main job needs, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

from tests.generated import ROOT


def test_the_wheel_ships_every_file_and_sorts_mail(untrained, tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    folders = {
        "mailimmune": "mailimmune",
        "migrations": "mailimmune/migrations",
        "deploy": "mailimmune/deploy",
    }
    for folder in folders:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    expected = {
        f"{target}/{path.relative_to(source / folder)}"
        for folder, target in folders.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert expected - set(wheel.namelist()) == set()
        wheel.extractall(installed)

    # -S leaves out the editable install's hook, so only the wheel's copy can be imported.
    command = [sys.executable, "-S", "-m", "mailimmune", "run", "--once"]
    environment = {**os.environ, "PYTHONPATH": f"{installed}:{sysconfig.get_path('purelib')}"}
    untrained.fill()
    subprocess.run(command, check=True, cwd=installed, env=environment)
    offer = untrained.arrives("promotions")
    subprocess.run(command, check=True, cwd=installed, env=environment)
    assert untrained.user.where(offer) == ["Later"]
