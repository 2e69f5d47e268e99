"""Tensor parallelism through torch.distributed."""

from typing import Any, TypeAlias

import torch
import torch.distributed as dist
from torch import Tensor, nn

from .._create import from_dense
from .._files import File, PathLike
from ._linear import SparseLinear
from ._shard import Part, SparseShard, Split, cut, read_part, share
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
            return from_dense(whole.to_dense()[rows, cols], whole.format, block_size=whole.block_size)

        part = cut(read, whole.shape, whole.format, whole.block_size, split, rank, ranks)
        bias = layer.bias
        if bias is not None:
            own = _own_outputs(layer.out_features, split, rank, ranks)
            bias = nn.Parameter(bias.detach()[own].clone(), bias.requires_grad)
        return cls(part, bias, split, group)

    def forward(self, input: Tensor) -> Tensor:
        if self.split == "rows":
            return self.product(_SumBackward.apply(input, self.group), self.bias)
        y: Tensor = _SumForward.apply(self.product(input, None), self.group)
        return y if self.bias is None else y + self.bias.to(y.dtype)


def _own_outputs(outputs: int, split: Split, rank: int, ranks: int) -> slice:
    own = share(outputs, rank, ranks) if split == "rows" else range(outputs)
    return slice(own.start, own.stop)
