"""Sparse layers for PyTorch, and the pruning that makes them.

    report = lacuna.torch.sparsify(model, "2:4", calibration=batches)
    model.save_pretrained("out")

Importing this module also teaches transformers, if it is installed, to save and load such models.
"""

import importlib.util
import warnings

from ._checkpoint import load_model, save_model
from ._experts import SparseExperts
from ._linear import SparseLinear
from ._modules import unfreeze
from ._parallel import ParallelSparseLinear
from ._report import LayerReport, Report
from ._sparsify import sparsify
from ._weight import SparseWeight

__all__ = [
    "LayerReport",
    "ParallelSparseLinear",
    "Report",
    "SparseExperts",
    "SparseLinear",
    "SparseWeight",
    "load_model",
    "save_model",
    "sparsify",
    "unfreeze",
]

if importlib.util.find_spec("transformers") is not None:
    try:
        from . import _pretrained  # noqa: F401
        from ._quantizer import LacunaConfig
    except ImportError as error:
        warnings.warn(f"save_pretrained and from_pretrained need transformers 5.17 or later: {error}", stacklevel=2)
    else:
        __all__ += ["LacunaConfig"]
