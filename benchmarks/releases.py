"""Successive releases of public packages, each unpacked into a folder."""

import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path


def from_pypi(name: str, version: str, folder: Path) -> Path:
    """The package's own files, from its wheel."""
    wheels, target = folder / "downloads" / name / version, folder / name / version
    download = ["download", "--quiet", "--no-deps", "--only-binary", ":all:"]
    download += ["--dest", str(wheels), f"{name}=={version}"]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with zipfile.ZipFile(next(wheels.glob("*.whl"))) as wheel:
        wheel.extractall(target, [each for each in wheel.namelist() if each.startswith(f"{name}/")])
    return target


def from_npm(name: str, version: str, folder: Path, inside: str = "") -> Path:
    packs, target = folder / "downloads" / name / version, folder / name / version
    packs.mkdir(parents=True)
    pack = ["npm", "pack", "--silent", "--ignore-scripts", f"{name}@{version}"]
    subprocess.run(pack, cwd=packs, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(next(packs.glob("*.tgz"))) as archive:
        archive.extractall(target, filter="data")
    return target / "package" / inside
