import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from tests.support import ROOT, spawn

PACKAGE = ROOT / "svnorm"
ALGORITHMS = {"backends", "frontend", "cohorts", "norm", "evaluation"}
LAYERS = [  # a part imports only from its own layer and those above it here
    {"__init__", "errors", "limits", "arrays", "parallel", "processes", "kernel_cache", "simd", "shipped"},
    {"tables"},
    ALGORITHMS,
    {"methods"},
    {"io"},
    {"system", "corpora", "jobs", "planning"},
    {"api", "cli"},
    {"__main__"},
]


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = [
    (file.relative_to(PACKAGE).parts[0].removesuffix(".py"), name.split("."), file.name)
    for file in PACKAGE.rglob("*.py")
    for name in imports_of(file)
]
EDGES = {(part, name[1]) for part, name, _ in IMPORTS if name[0] == "svnorm" and name[1] not in (part, "__version__")}


def test_imports_point_one_way():
    height = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    assert ("cli", "io") in EDGES
    assert not [(part, imported) for part, imported in EDGES if height[imported] > height[part]]
    needs = {part: {imported for importer, imported in EDGES if importer == part} for part in height}
    TopologicalSorter(needs).prepare()  # raises on a cycle within a layer


def test_methods_know_no_back_end():
    assert not [part for part in ("cohorts", "norm", "evaluation", "methods") if (part, "backends") in EDGES]


def test_algorithms_import_nothing_that_opens_files():
    openers = {"h5py", "soundfile", "kaldi_native_io", "pathlib", "shutil", "subprocess", "click"}
    assert not [(file, name) for part, name, file in IMPORTS if part in ALGORITHMS and name[0] in openers]


def test_help_imports_no_numpy():
    done = spawn(sys.executable, "-X", "importtime", "-m", "svnorm", "--help")
    assert "extract-feats" in done.stdout and "click" in done.stderr
    assert "numpy" not in done.stderr


def test_the_python_interface_starts_without_numba():
    script = "import sys, svnorm.api; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
