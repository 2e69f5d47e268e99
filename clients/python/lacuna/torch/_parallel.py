"""Tensor parallelism through torch.distributed."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import torch
import torch.distributed as dist
from torch import Tensor, nn

from .._create import from_dense
from .._files import File, PathLike
from ._experts import SparseExperts
from ._linear import SparseLinear
from ._pieces import take_rows
from ._quantization import quantized_part
from ._shard import Part, SparseShard, Split, cut, read_part, share
from ._stacks import weight_names
from ._stored import StoredWeight

Group: TypeAlias = "dist.ProcessGroup | None"


def _summed(tensor: Tensor, group: Group) -> Tensor:
    total = tensor.clone(memory_format=torch.contiguous_format)
    dist.all_reduce(total, group=group)
    return total


class _SumForward(torch.autograd.Function):
    """From the ranks' partial results to one that all hold."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, group: Group) -> Tensor:
        return _summed(x, group)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0], None


class _SumBackward(torch.autograd.Function):
    """From an input that all ranks hold to their partial uses of it."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, group: Group) -> Tensor:
        ctx.group = group
        return x.view_as(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _summed(gradients[0], ctx.group), None


class ParallelSparseLinear(SparseShard):
    """One rank's part of a sparse layer. Make it with `load`, `from_layer` or `load_model`.

    Split by "rows", it takes the whole input and gives this rank's outputs. Split by "columns", it takes this rank's
    inputs, and sums the ranks' results into the whole output. So a pair of them needs one all-reduce. Each rank's share
    is the one that torch.chunk gives.
    """

    def __init__(self, part: Part, bias: Tensor | None, split: Split, group: Group) -> None:
        super().__init__(part.matrix, bias)
        self.hold(part, split)
        self.group = group

    @classmethod
    def load(
        cls,
        file: File | PathLike,
        name: str,
        split: Split,
        *,
        group: Group = None,
        dtype: torch.dtype | None = None,
        device: Any = "cpu",
    ) -> "ParallelSparseLinear":
        """Reads only this rank's part of `name`.weight, and of `name`.bias if there is one."""
        if not isinstance(file, File):
            with File(file) as opened:
                return cls.load(opened, name, split, group=group, dtype=dtype, device=device)
        rank, ranks = dist.get_rank(group), dist.get_world_size(group)
        info = file.tensors.get(f"{name}.weight")
        if info is None or info.format is None or len(info.shape) != 2:
            raise ValueError(f"{file.path} has no sparse matrix named {name}.weight")
        part = read_part(StoredWeight(file, info), split, rank, ranks, dtype, device)
        bias = None
        if f"{name}.bias" in file.tensors:
            own = _own_outputs(info.matrix_shape[0], split, rank, ranks)
            bias = file.load(f"{name}.bias", rows=own, dtype=dtype, device=device)
        return cls(part, bias, split, group)

    @classmethod
    def from_layer(cls, layer: SparseLinear, split: Split, *, group: Group = None) -> "ParallelSparseLinear":
        """Copies this rank's part of a layer that every rank holds."""
        rank, ranks = dist.get_rank(group), dist.get_world_size(group)
        whole = layer.weight.matrix

        def read(rows: slice, cols: slice) -> Any:
            if whole.codes:
                return quantized_part(whole, rows, cols)
            return from_dense(whole.to_dense().detach()[rows, cols], whole.format, block_size=whole.block_size)

        part = cut(read, whole._layout, split, rank, ranks)
        bias = layer.bias
        if bias is not None:
            own = _own_outputs(layer.out_features, split, rank, ranks)
            bias = nn.Parameter(bias.detach()[own].clone(), bias.requires_grad)
        parallel = cls(part, bias, split, group)
        parallel.weight.requires_grad_(layer.weight.requires_grad)
        return parallel

    def forward(self, input: Tensor) -> Tensor:
        if self.split == "rows":
            return self.product(_SumBackward.apply(input, self.group), self.bias)
        y: Tensor = _SumForward.apply(self.product(input, None), self.group)
        return y if self.bias is None else y + self.bias.to(y.dtype)


class ParallelSparseExperts(SparseExperts):
    """One rank's share of every expert's hidden features. The ranks' results are summed."""

    def read(self, stored: Mapping[str, StoredWeight], group: Group) -> None:
        """Fills in the weights, which have their dtypes and devices already."""
        rank, ranks = dist.get_rank(group), dist.get_world_size(group)
        name = weight_names(self)[0]
        first, down = getattr(self, name), self.down_proj
        part = read_part(stored["down_proj"], "columns", rank, ranks, down.dtype, down.device)
        count, _, width = stored["down_proj"].info.matrix_shape
        own = share(width, rank, ranks)
        halves = [
            stored[name].read(slice(start + own.start, start + own.stop), dtype=first.dtype, device="cpu")
            for start in range(0, stored[name].info.matrix_shape[1], width)
        ]
        order = torch.arange(len(halves) * count * len(own), device="cpu").view(len(halves), count, len(own))
        first.hold(take_rows(halves, order.transpose(0, 1).flatten(1)).to(first.device))
        down.hold(part.matrix)
        first.is_part = down.is_part = True
        self.margins, self.group = part.margins, group

    def _hidden(self, x: Tensor, ends: Tensor) -> Tensor:
        hidden = super()._hidden(x, ends)
        return nn.functional.pad(hidden, self.margins) if any(self.margins) else hidden

    def forward(self, hidden_states: Tensor, top_k_index: Any = None, top_k_weights: Any = None) -> Tensor:
        # transformers sums the gradients of the inputs.
        y: Tensor = _SumForward.apply(super().forward(hidden_states, top_k_index, top_k_weights), self.group)
        return y


def _own_outputs(outputs: int, split: Split, rank: int, ranks: int) -> slice:
    own = share(outputs, rank, ranks) if split == "rows" else range(outputs)
    return slice(own.start, own.stop)
