"""What this build is, and how it comes to share one GPU runtime with PyTorch."""

import ctypes
import importlib.resources
import importlib.util
import json
import os
from pathlib import Path
from typing import NamedTuple

from ._errors import DeviceError

FOLDER = importlib.resources.files("lacuna") / "lib"


class Build(NamedTuple):
    version: str
    backend: str
    runtime_version: str  # of HIP or CUDA


BUILD = Build(**json.loads((FOLDER / "build.json").read_text()))


def share_hip_runtime() -> None:
    """Makes libraries that are loaded next call PyTorch's HIP runtime, since its streams mean nothing to another."""
    if importlib.util.find_spec("torch") is None:
        return
    import torch  # even if the program would import it only later, which would be too late

    if torch.version.hip is None:
        return
    mapped = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    copies = sorted(path for path in mapped if Path(path).name.startswith("libamdhip64"))
    if torch.version.hip.split(".")[0] != BUILD.runtime_version.split(".")[0]:
        raise DeviceError(
            f"Lacuna was built with HIP {BUILD.runtime_version}, but PyTorch has loaded HIP {torch.version.hip} "
            f"({', '.join(copies)}): build Lacuna with a ROCm of PyTorch's major version, or install such a PyTorch"
        )
    if len(copies) > 1:
        raise DeviceError(f"this process has loaded several HIP runtimes: {', '.join(copies)}. Import torch first")
    for path in copies:
        # Global symbols come before those of a library's own dependencies, whatever soname the wheel gave its copy.
        ctypes.CDLL(path, mode=os.RTLD_GLOBAL | os.RTLD_NOLOAD)


def require_backend(backend: str, device: object) -> None:
    if BUILD.backend != backend:
        raise DeviceError(
            f"PyTorch's device {device} needs Lacuna's {backend} back end, but this build has the {BUILD.backend} "
            f"one: install it again with LACUNA_PRESET={backend}"
        )
