"""Brings the quantizer into the two calls of transformers where nothing else would name it.

lacuna-convert copies a model's config.json as it is, and a model does not know that one of its parts has been given
sparse layers. Every other call passes through unchanged.
"""

import contextlib
import copy
import functools
import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import safetensors
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.modeling_utils import _add_variant
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME

from ._checkpoint import VERSION_KEY, metadata_of
from ._modules import sparse_weights
from ._quantizer import METHOD, LacunaConfig, LacunaQuantizer

_from_pretrained = vars(PreTrainedModel)["from_pretrained"].__func__
_save_pretrained = PreTrainedModel.save_pretrained


def _is_lacunas(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "pt") as file:
            return VERSION_KEY in (file.metadata() or {})
    except (OSError, safetensors.SafetensorError):
        return False  # transformers reports it, if it needs this file


def _name_quantizer(cls: Any, folder: Path, kwargs: dict[str, Any]) -> None:
    config = kwargs.get("config")
    if isinstance(config, PreTrainedConfig):
        stated = config.to_dict().get("quantization_config")
    else:
        stated = PreTrainedConfig.get_config_dict(config or folder)[0].get("quantization_config")
    if stated and stated.get("quant_method") == METHOD:
        return
    if stated:
        # What remains of compressed-tensors' 2:4 checkpoints after lacuna-convert says no more than the tensors do.
        if stated.get("quant_method") != "compressed-tensors" or stated.get("config_groups"):
            raise ValueError(
                f"{folder} has sparse layers, but its config names another library's quantisation: {json.dumps(stated)}"
            )
        is_loaded = isinstance(config, PreTrainedConfig)
        kwargs["config"] = copy.deepcopy(config) if is_loaded else cls.config_class.from_pretrained(config or folder)
        del kwargs["config"].quantization_config
    kwargs["quantization_config"] = LacunaConfig()


@functools.wraps(_from_pretrained)
def from_pretrained(cls: Any, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
    folder = Path(str(pretrained_model_name_or_path), kwargs.get("subfolder") or "")
    if any(map(_is_lacunas, folder.glob("model*.safetensors"))):
        if not isinstance(kwargs.get("quantization_config") or LacunaConfig(), LacunaConfig):
            raise ValueError(f"{folder} has sparse layers, which take no other quantization_config")
        _name_quantizer(cls, folder, kwargs)
    return _from_pretrained(cls, pretrained_model_name_or_path, *args, **kwargs)


@contextlib.contextmanager
def _attribute_set(owner: object, name: str, value: object) -> Iterator[None]:
    earlier = {name: vars(owner)[name]} if name in vars(owner) else {}
    setattr(owner, name, value)
    try:
        yield
    finally:
        delattr(owner, name)
        vars(owner).update(earlier)


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


@functools.wraps(_save_pretrained)
def save_pretrained(self: Any, *args: Any, **kwargs: Any) -> Any:
    if not any(sparse_weights(self)):
        return _save_pretrained(self, *args, **kwargs)
    metadata_of(self)  # refuses a model that cannot be saved before anything is written
    if not isinstance(getattr(self, "hf_quantizer", None), LacunaQuantizer | None):
        raise ValueError("a model that has both sparse layers and another library's quantised ones cannot be saved")
    given = inspect.signature(_save_pretrained).bind(self, *args, **kwargs).arguments
    names = (_add_variant(name, given.get("variant")) for name in (SAFE_WEIGHTS_NAME, SAFE_WEIGHTS_INDEX_NAME))
    before = {path: _modified(path) for path in (Path(given["save_directory"], name) for name in names)}
    # A dense model may share this config, so the mark stays only while it is saved.
    with (
        _attribute_set(self.config, "quantization_config", LacunaConfig()),
        _attribute_set(self, "hf_quantizer", LacunaQuantizer(LacunaConfig(), given.get("state_dict"))),
    ):
        result = _save_pretrained(self, *args, **kwargs)
    # transformers removes an earlier model's shards, but leaves its single file, and would load that first.
    stale = [path for path, time in before.items() if _modified(path) == time]
    if len(stale) == 1:
        stale[0].unlink(missing_ok=True)
    return result


PreTrainedModel.from_pretrained = classmethod(from_pretrained)
PreTrainedModel.save_pretrained = save_pretrained
