"""An apt repository on disk."""

import hashlib
import shutil
import subprocess

import pytest

from dca_nodes.games import packages

needs_apt = pytest.mark.skipif(not shutil.which("apt-get"), reason="needs Debian or Ubuntu")


def offer(trees, components):
    """Packs each folder as a package of its name, in a mirror beside `APT_FOLDER`, which lists only that."""
    (mirror := packages.APT_FOLDER.with_name("mirror")).mkdir()
    entries = []
    for tree in trees:
        control = f"Package: {tree.name}\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n"
        (tree / "DEBIAN").mkdir(0o755, parents=True)
        (tree / "DEBIAN/control").write_text(control)
        deb = mirror / f"{tree.name}.deb"
        subprocess.run(["dpkg-deb", "-Znone", "-b", tree, deb], check=True, capture_output=True)
        digest = hashlib.sha256(deb.read_bytes()).hexdigest()
        entries.append(f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n")
    for component in components:
        index = mirror / "dists/stable" / component / "binary-all/Packages"
        index.parent.mkdir(parents=True)
        index.write_text("\n".join(entries))
    source = f"deb [trusted=yes arch=all] copy:{mirror} stable main\n"
    (packages.APT_FOLDER / "sources.list").write_text(source)
