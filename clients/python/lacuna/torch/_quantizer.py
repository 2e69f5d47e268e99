"""The quantizer through which transformers saves and loads Lacuna's folders."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor
from transformers.quantizers import HfQuantizer, register_quantization_config, register_quantizer
from transformers.utils.quantization_config import QuantizationConfigMixin

from ._checkpoint import metadata_of
from ._loading import Load

METHOD = "lacuna"


@register_quantization_config(METHOD)
class LacunaConfig(QuantizationConfigMixin):
    """Marks a model as Lacuna's. It has no options, since the checkpoint itself describes each sparse tensor."""

    def __init__(self, quant_method: str = METHOD) -> None:
        self.quant_method = quant_method


@register_quantizer(METHOD)
class LacunaQuantizer(HfQuantizer):
    def __init__(
        self, quantization_config: LacunaConfig, state: Mapping[str, Tensor] | None = None, **kwargs: Any
    ) -> None:
        # For a pre-quantized model, transformers would leave every tensor that it renames in the file's dtype.
        super().__init__(quantization_config, pre_quantized=False)
        self._load: Load | None = None
        self._state = state  # save_pretrained drops the state_dict that it is given, and takes the quantizer's

    def _process_model_before_weight_loading(self, model: Any, **kwargs: Any) -> None:
        self._load = Load(model, kwargs["checkpoint_files"])

    def update_weight_conversions(self, weight_conversions: list[Any]) -> list[Any]:
        # Only here are the names known under which the model takes the checkpoint's tensors.
        return weight_conversions if self._load is None else self._load.prepare(weight_conversions)

    def _process_model_after_weight_loading(self, model: Any, **kwargs: Any) -> None:
        assert self._load is not None
        load, self._load = self._load, None
        load.finish()
        model.is_quantized = False  # which would forbid .half(), and training the dense parameters

    def get_state_dict_and_metadata(self, model: Any) -> tuple[Mapping[str, Tensor] | None, dict[str, str]]:
        model._weight_conversions = []  # the metadata has the model's own names, so the tensors must keep them
        return self._state, metadata_of(model, self._state)

    def is_serializable(self) -> bool:
        return True

    @property
    def is_trainable(self) -> bool:
        return True

    @property
    def is_compileable(self) -> bool:
        return True
