"""The package against the C API's pinned interface, and the way in which it loads the libraries."""

import ctypes
import importlib.metadata
import inspect
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest

import lacuna
import lacuna.torch
from lacuna import _errors, _formats, _library, _runtime, _storage, _structs
from support import CHECKOUT, run_python

PINNED = (CHECKOUT / ".ci/abi.txt").read_text()


@pytest.mark.parametrize("struct", _structs.Struct.__subclasses__())
def test_structs_have_the_pinned_layout(struct: Any) -> None:
    name = "2_4" if struct is _structs.Structured else re.sub("(?<!^)(?=[A-Z])", "_", struct.__name__).lower()
    pinned = re.findall(rf"^struct lacuna_{name} (\d+) .*?(\w+)$", PINNED, re.MULTILINE)
    assert [(getattr(struct, field).offset, field) for field, _ in struct._fields_] == [(int(o), f) for o, f in pinned]
    assert f"struct lacuna_{name} [sizeof={ctypes.sizeof(struct)}," in PINNED


def test_calls_have_the_pinned_arguments() -> None:
    letters = {"size_t": "z", "int": "i", "int32_t": "i", "lacuna_prune": "i", "lacuna_type": "i"}
    letters["lacuna_index_type"] = "i"
    pointers = re.compile(r".*\*|lacuna_(handle|sparse|file|writer)")
    for name, declared in {**_library.CALLS["lacuna"], **_library.CALLS["lacuna_io"]}.items():
        (arguments,) = re.findall(rf"^function lacuna_{name} lacuna_status \((.*)\)$", PINNED, re.MULTILINE)
        assert "".join("p" if pointers.fullmatch(each) else letters[each] for each in arguments.split(", ")) == declared


def test_enums_have_the_pinned_values() -> None:
    pinned = {name: int(value) for name, value in re.findall(r"^enum LACUNA_(\w+) (\d+)$", PINNED, re.MULTILINE)}
    for prefix, choices in (("ACTIVATION", _structs.ACTIVATIONS), ("PRUNE", _structs.PRUNE_RULES)):
        assert {f"{prefix}_{str(name).upper()}": code for name, code in choices.items()}.items() <= pinned.items()
    formats = {name: each.code for name, each in _formats.FORMATS.items()}
    assert all(pinned[f"GRAPH_{name.upper()}"] == code for name, code in _structs.GRAPHS.items())
    assert all(pinned[f"REPEATS_{(name or 'default').upper()}"] == code for name, code in _structs.REPEATS.items())
    tables: Any = {"FORMAT": formats, "ROUTE": _structs.ROUTES, "CODES": _structs.CODES, "REDUCE": _structs.REDUCTIONS}
    for prefix, choices in tables.items():
        for name, code in choices.items():
            assert pinned[f"{prefix}_{re.sub('[:-]', '_', name or 'automatic').replace('int', 'i').upper()}"] == code
    assert _errors.BY_STATUS[pinned["NOT_2_4"]] is lacuna.Not24Error


def test_the_distribution() -> None:
    assert importlib.metadata.version("lacuna-spmm") == lacuna.__version__
    assert (Path(lacuna.__file__).parent / "py.typed").exists()


@pytest.mark.parametrize("module", [lacuna, lacuna.torch])
def test_every_public_name_has_a_docstring(module: Any) -> None:
    things = [
        each for name in module.__all__ if inspect.isclass(each := getattr(module, name)) or inspect.isfunction(each)
    ]
    members = [
        getattr(thing, name)
        for thing in (_storage.Storage, *filter(inspect.isclass, things))
        for name, member in vars(thing).items()
        if not name.startswith("_") and isinstance(member, property | classmethod | type(run_python))
    ]
    assert [each for each in (*things, *members) if not inspect.getdoc(each)] == []


def test_numpy_needs_no_torch() -> None:
    result = run_python(
        "import sys; sys.modules['torch'] = None\n"
        "import numpy as np, lacuna\n"
        "a = lacuna.softmax(lacuna.sddmm(np.eye(2), np.eye(2), lacuna.from_edge_index(np.eye(2, dtype=int), 2)))\n"
        "print(lacuna.aggregate(a, np.arange(2.0), 'max'))\n"
        "print(lacuna.from_dense(np.eye(2), 'csr').matmul(np.ones(2), bias=np.ones(2), scale_d=2))"
    )
    assert result.stdout == "[1. 0.]\n[4. 4.]\n", result.stderr


def test_a_gpu_that_the_build_lacks_is_named() -> None:
    with pytest.raises(lacuna.DeviceError, match=f"cuda:0 needs Lacuna's other back end.*{lacuna.backend}"):
        _runtime.require_backend("other", "cuda:0")


@pytest.mark.parametrize(
    ("torchs_version", "torchs_soname", "outcome"),
    [
        ("7.1.2", "libamdhip64.so.7", "runtime 2"),
        ("7.1.2", "libamdhip64.so", "runtime 2"),
        ("6.4.1", "libamdhip64.so.6", "built with HIP 7.0.1, but PyTorch has loaded HIP 6.4.1 ("),
        (None, "libother.so", "runtime 1"),
    ],
)
def test_torchs_hip_runtime_is_the_one_used(
    tmp_path: Path, torchs_version: str | None, torchs_soname: str, outcome: str
) -> None:
    """Stand-ins for the system's runtime, a wheel of PyTorch with its own, and Lacuna, which tells which it calls."""

    def build(path: Path, code: str, *flags: str) -> None:
        path.parent.mkdir(exist_ok=True)
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-o", path, "-xc", "-", "-xnone", *flags], input=code.encode(), check=True
        )

    package, system = tmp_path / "lacuna", tmp_path / "system/libamdhip64.so.7"
    shutil.copytree(Path(lacuna.__file__).parent, package, ignore=shutil.ignore_patterns("lib", "torch"))
    build(system, "int copy() { return 1; }", f"-Wl,-soname,{system.name}")
    build(tmp_path / "torch" / torchs_soname, "int copy() { return 2; }", f"-Wl,-soname,{torchs_soname}")
    ours = "int copy(); int lacuna_spmm() { return copy(); }"
    build(package / "lib/liblacuna.so.0", ours, str(system), f"-Wl,-rpath,{system.parent}")
    (package / "lib/build.json").write_text(json.dumps({"version": "0", "backend": "amd", "runtime_version": "7.0.1"}))
    (tmp_path / "torch/__init__.py").write_text(
        f"import ctypes, types\nversion = types.SimpleNamespace(hip={torchs_version!r})\n"
        f"ctypes.CDLL(__path__[0] + '/{torchs_soname}')"
    )
    code = "import lacuna._library as library; print('runtime', library.function('spmm')(0, 0, 0, 0, 0))"
    result = run_python(code, cwd=tmp_path)
    assert outcome in result.stdout + result.stderr
