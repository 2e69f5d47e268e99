"""Passes batches through a model one block at a time, and collects what that block's layers and experts are given.

Each pass is the model's own forward pass, so that masks, positions and caches are whatever the model makes them. It
ends at the block in hand. The earlier blocks of its container are not computed again, but answer with the stored output
of the last of them, wherever the first batch shows that this changes nothing.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map_only

from ._linear import dense_matrix
from ._routing import RoutedTokens
from ._selection import find_blocks
from ._stacks import is_dense_experts

SAME = 1e-3  # some kernels do not repeat their last bits

# By name, the Hessian of a layer or the tokens of experts; None if no batch reaches it.
Inputs = dict[str, Tensor | RoutedTokens | None]


@dataclass
class Block:
    name: str
    module: nn.Module
    layers: list[str]  # to be pruned
    calls: int = 0  # in one forward pass


class _Stop(BaseException):
    """Ends a forward pass. A model that catches its own exceptions lets it through."""


def _moved(tree: Any, device: torch.device) -> Any:
    return tree_map_only(Tensor, lambda tensor: tensor.to(device), tree)


def _copied(tree: Any) -> Any:
    return tree_map_only(Tensor, Tensor.clone, tree)


def _agree(first: Any, second: Any) -> bool:
    ones, others = ([leaf for leaf in tree_leaves(tree) if isinstance(leaf, Tensor)] for tree in (first, second))
    return 0 < len(ones) == len(others) and all(
        one.shape == other.shape and (one.double() - other.double()).norm() <= SAME * one.double().norm()
        for one, other in zip(ones, others, strict=True)
    )


@contextlib.contextmanager
def _forward_replaced(module: nn.Module, forward: Callable[..., Any]) -> Iterator[None]:
    earlier = vars(module).get("forward")  # accelerate puts its own there
    module.forward = forward
    try:
        yield
    finally:
        del module.forward
        if earlier is not None:
            module.forward = earlier


def _device_of(module: nn.Module) -> torch.device:
    return next(iter((*module.parameters(), *module.buffers()))).device


class Calibration(contextlib.ExitStack):
    """While it is entered, the model is in eval mode. With a device, each block visits that device to be computed."""

    def __init__(self, model: nn.Module, layers: Iterable[str], batches: Any, device: Any) -> None:
        super().__init__()
        self._model = model
        self._batches = [batches] if isinstance(batches, Tensor | Mapping) else list(batches)
        if not self._batches:
            raise ValueError("calibration has no batches")
        self._home = _device_of(model)
        self._device = None if device is None else torch.device(device)
        self._resident: nn.Module | None = None
        self._padding: Tensor | None = None
        self._outputs: list[Any] = [None] * len(self._batches)  # of the latest block, for each batch
        self._replayed: list[Block] = []
        self._blocks = [Block(name, module, []) for name, module in find_blocks(model)]
        for name in layers:
            block = next((each for each in self._blocks if name.startswith(f"{each.name}.")), None)
            if block is None:
                self._blocks.append(block := Block(name, model.get_submodule(name), []))
            block.layers.append(name)

    @property
    def passes(self) -> int:
        """For a progress bar."""
        return 2 * len(self._batches) * len(self._blocks)

    def inputs(self, tick: Callable[[], object]) -> Iterator[Inputs]:
        """For each block, those of its layers. Prune them before asking for more."""
        # By name, so that a dense layer is freed when it is replaced.
        self.callback(self._restore_modes, {name: module.training for name, module in self._model.named_modules()})
        self._model.eval()
        if self._device is not None:
            for block in self._blocks:
                self.enter_context(self._visiting(block))
        for block in self._in_order():
            with self._holding(block):
                if not self._may_replay(block):
                    self._replayed = []
                yield self._collect(block, tick)
                is_layer = block.layers == [block.name]  # which has been replaced by now
                for index in range(len(self._batches)):
                    self._outputs[index] = None if is_layer else self._run(index, block, self._replayed)
                    tick()
                self._replayed = [] if is_layer else [*self._replayed, block]

    def _restore_modes(self, modes: Mapping[str, bool]) -> None:
        for name, module in self._model.named_modules():
            module.training = modes[name if name in modes else name.rpartition(".")[0]]  # a sparse weight is new

    def _in_order(self) -> list[Block]:
        called: list[Block] = []

        def count(block: Block) -> None:
            if not block.calls:
                called.append(block)
            block.calls += 1

        with contextlib.ExitStack() as hooks:
            for block in self._blocks:
                hooks.enter_context(block.module.register_forward_pre_hook(lambda *_, block=block: count(block)))
            self._call_model(0)
        return [*called, *(block for block in self._blocks if not block.calls)]

    def _visiting(self, block: Block) -> contextlib.AbstractContextManager[None]:
        module, forward, home = block.module, block.module.forward, _device_of(block.module)

        def visit(*args: Any, **kwargs: Any) -> Any:
            assert self._device is not None
            with contextlib.nullcontext() if module is self._resident else self._holding(block):
                return _moved(forward(*_moved(args, self._device), **_moved(kwargs, self._device)), home)

        return _forward_replaced(module, visit)

    @contextlib.contextmanager
    def _holding(self, block: Block) -> Iterator[None]:
        if self._device is None:
            yield
            return
        home, earlier = _device_of(block.module), self._resident
        try:
            self._resident = block.module.to(self._device)
            yield
        finally:
            self._resident = earlier
            self._model.get_submodule(block.name).to(home)

    def _may_replay(self, block: Block) -> bool:
        container = block.name.rpartition(".")[0]
        if not self._replayed or any(each.name.rpartition(".")[0] != container for each in self._replayed):
            return False
        if any(each.calls != 1 for each in (*self._replayed, block)):
            return False
        computed = self._run(0, block, [])
        try:
            return _agree(computed, self._run(0, block, self._replayed))
        except Exception:  # the blocks' outputs differ in kind or in shape
            return False

    def _unpadded(self, x: Tensor) -> Tensor:
        """A row for each token that counts."""
        if x.is_nested:
            x = torch.cat(x.unbind())
        elif self._padding is not None and x.shape[:-1] in (self._padding.shape, (self._padding.numel(),)):
            x = x[self._padding.to(x.device).reshape(x.shape[:-1]) != 0]  # some models flatten the batch
        return x.reshape(-1, x.shape[-1])

    def _collect(self, block: Block, tick: Callable[[], object]) -> Inputs:
        sums: dict[str, Tensor] = {}
        routed: dict[str, RoutedTokens] = {}
        counts = dict.fromkeys(block.layers, 0)

        def add(name: str, args: Sequence[Tensor], kwargs: Mapping[str, Tensor]) -> None:
            layer = self._model.get_submodule(name)
            if is_dense_experts(layer):
                x = routed.setdefault(name, RoutedTokens()).add(layer, self._unpadded, *args, **kwargs)
            else:
                weight, x = dense_matrix(layer), self._unpadded((*args, *kwargs.values())[0])
                x = x.to(weight.device, torch.promote_types(weight.dtype, torch.float32))
                if name not in sums:
                    sums[name] = x.new_zeros(x.shape[1], x.shape[1])
                sums[name].addmm_(x.T, x)
            counts[name] += len(x)

        with contextlib.ExitStack() as hooks:
            for name in block.layers:
                hook = self._model.get_submodule(name).register_forward_pre_hook(
                    lambda _, args, kwargs, name=name: add(name, args, kwargs), with_kwargs=True
                )
                hooks.enter_context(hook)
            for index in range(len(self._batches)):
                if block.layers:
                    self._run(index, block, self._replayed)
                tick()
        return {name: (routed.pop(name, None) or sums.pop(name).div_(n)) if n else None for name, n in counts.items()}

    def _run(self, index: int, block: Block, replayed: Sequence[Block]) -> Any:
        """Gives the block's output, or None if that is not one value for each pass."""
        stored, output = self._outputs[index], None

        def stop(_module: nn.Module, _args: object, result: Any) -> None:
            nonlocal output
            output = result
            raise _Stop

        with contextlib.ExitStack() as changes, contextlib.suppress(_Stop):
            for each in replayed if stored is not None else ():
                changes.enter_context(_forward_replaced(each.module, lambda *_, **__: _copied(stored)))
            if block.calls == 1:
                changes.enter_context(block.module.register_forward_hook(stop))
            self._call_model(index)
        return output

    def _call_model(self, index: int) -> None:
        batch = self._batches[index]
        args: tuple[Any, ...]
        if isinstance(batch, Mapping):
            args, kwargs = (), dict(batch)
        else:
            args, kwargs = tuple(batch) if isinstance(batch, tuple | list) else (batch,), {}
        self._padding = kwargs.get("attention_mask")
        args, kwargs = _copied(_moved((args, kwargs), self._home))  # a model may write to its input
        self._model(*args, **kwargs)
