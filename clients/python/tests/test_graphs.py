"""Matrices of edges, reductions and the softmax, against plain torch and PyTorch Geometric."""

import pickle
import runpy
import subprocess
import sys
from typing import Any

import numpy as np
import pytest
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

import lacuna
from lacuna import _extremes
from support import CHECKOUT, assert_close, assert_same_gradients

EXAMPLE = CHECKOUT / "clients/python/examples/graph_network.py"
NETWORK = runpy.run_path(str(EXAMPLE))
NODES = 12


def random_edges(device: str = "cpu", sources: int = NODES) -> Tensor:
    """With repeats and self loops. The last two nodes are isolated, and node 0 receives nothing."""
    edges = torch.stack([torch.randint(sources - 2, (50,)), torch.randint(1, NODES - 2, (50,))])
    return torch.cat([edges, edges[:, :5], torch.tensor([[1, 2], [1, 2]])], 1).to(device)


def tying(*shape: int, device: str = "cpu") -> Tensor:
    return torch.randint(-2, 3, shape, dtype=torch.float64, device=device).requires_grad_()


def reduced(edges: Tensor, weights: Any, x: Tensor, reduce: str) -> Tensor:
    terms = x[..., edges[0], :] * (1 if weights is None else weights[..., None])
    function = getattr(torch, {"max": "amax", "min": "amin"}.get(reduce, reduce))
    rows = [terms[..., edges[1] == node, :] for node in range(NODES)]
    return torch.stack([(function if row.shape[-2] else torch.sum)(row, -2) for row in rows], -2)


@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
@pytest.mark.parametrize(("heads", "batch"), [(None, ()), (None, (2,)), ((), ()), ((3,), ()), ((3,), (2, 3))])
def test_reductions_and_their_gradients(device: str, reduce: Any, heads: Any, batch: Any, monkeypatch: Any) -> None:
    monkeypatch.setattr(_extremes, "_TERMS_AT_ONCE", 200)
    edges, x = random_edges(device, sources=9), tying(*batch, 9, 5, device=device)
    weights = None if heads is None else tying(*heads, edges.shape[1], device=device)
    a = lacuna.from_edge_index(edges, (9, NODES), weights)
    expected = reduced(edges, weights, x, reduce)
    assert_same_gradients(lacuna.aggregate(a, x, reduce), expected, x, *([] if weights is None else [weights]))
    assert_close(torch.from_numpy(lacuna.aggregate(a.numpy(), x.numpy(force=True), reduce)), expected.cpu())


@pytest.mark.parametrize("reduce", ["mean", "max"])
def test_a_stacked_batch_is_its_items(device: str, reduce: Any) -> None:
    items = [lacuna.from_edge_index(random_edges(device), NODES).convert("csr") for _ in range(2)]
    stacked = lacuna.from_dense(torch.stack([each.to_dense() for each in items]), "csr")
    values, x = tying(len(stacked.values), device=device), tying(NODES, device=device)
    parts = values.split([len(each.arrays["indices"]) for each in items])
    expected = [lacuna.aggregate(a.with_values(part), x, reduce) for a, part in zip(items, parts, strict=True)]
    assert_same_gradients(lacuna.aggregate(stacked.with_values(values), x, reduce), torch.stack(expected), values, x)


@pytest.mark.parametrize("reduce", ["max", "min"])
@pytest.mark.parametrize("heads", [(), (2,)])
def test_a_winner_is_the_first_of_equals(device: str, reduce: Any, heads: Any) -> None:
    edges, x = random_edges(device), tying(NODES, 3, device=device)
    weights = tying(*heads, edges.shape[1], device=device)
    a = lacuna.from_edge_index(edges, NODES, weights)
    y, winners = lacuna.aggregate(a, x, reduce, winners=True)
    ties = (weights[..., None] * x[edges[0]])[..., None, :, :] == y[..., None, :]
    ties &= (edges[1] == torch.arange(NODES, device=device)[:, None])[..., None]
    expected = torch.where(ties.any(-2), ties.int().argmax(-2), -1)
    assert torch.equal(torch.where(winners < 0, winners, a.edge_ids[winners]), expected)
    assert y.requires_grad
    assert torch.equal(lacuna.aggregate(a, x[:, 0], reduce, winners=True)[1], winners[..., 0])


def test_a_loser_that_is_infinite_gets_no_gradient() -> None:
    x, weights = torch.tensor([-torch.inf, 3], requires_grad=True), torch.full((2,), 2.0, requires_grad=True)
    lacuna.aggregate(lacuna.from_edge_index(torch.tensor([[0, 1], [0, 0]]), (2, 1), weights), x, "max").backward()
    assert_close((x.grad, weights.grad), (torch.tensor([0.0, 2]), torch.tensor([0.0, 3])))


@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_features_in_16_bits(device: str, reduce: Any, dtype: Any, is_weighted: bool) -> None:
    edges, x = random_edges(device), torch.randn(NODES, 4, dtype=dtype, device=device, requires_grad=True)
    weights = [torch.rand(edges.shape[1], device=device, requires_grad=True)] if is_weighted else []
    y = lacuna.aggregate(lacuna.from_edge_index(edges, NODES, *weights), x, reduce)
    expected = reduced(edges, weights[0] if weights else None, x.float(), reduce)
    assert_same_gradients(y, expected.to(dtype), x, *weights, tolerance=2e-2)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_the_softmax_of_large_and_masked_scores(device: str, dtype: Any) -> None:
    edges = random_edges(device)
    scores = (1000 + 4 * torch.randn(2, edges.shape[1], device=device)).to(dtype)
    scores[0], scores[:, 0] = -scores[0], -torch.inf
    a = lacuna.from_edge_index(edges, NODES, scores.requires_grad_())
    is_in_row = edges[1] == edges[1, :, None]
    expected = torch.where(is_in_row, scores[:, None].double(), -torch.inf).softmax(-1).diagonal(dim1=1, dim2=2)
    tolerance = 1e-2 if dtype == torch.bfloat16 else 1e-9
    assert_same_gradients(lacuna.softmax(a).values, expected[:, a.edge_ids].to(dtype), scores, tolerance=tolerance)


def test_a_matrix_of_edges_in_numpy() -> None:
    edges = np.array([[0, 2], [1, 0], [0, 2], [1, 1]], np.int32).T
    a = lacuna.from_edge_index(edges, (2, 4))
    assert (a.shape, a.values) == ((4, 2), None)
    for each in (a, pickle.loads(pickle.dumps(a)), a.to("cpu").numpy(), a.transpose().transpose(), a.to(np.float16)):
        np.testing.assert_array_equal(each.to_dense(), [[0, 1], [0, 1], [2, 0], [0, 0]])
        np.testing.assert_array_equal(each @ np.array([1.0, 10]), [10, 10, 2, 0])
    weighted = pickle.loads(pickle.dumps(a)).with_edge_weights(np.log([1, 2, 3, 4]))
    np.testing.assert_allclose(lacuna.softmax(weighted).values, [1, 1, 0.25, 0.75])


@pytest.mark.parametrize("kind", NETWORK["LAYERS"])
def test_a_graph_without_edges(device: str, kind: str) -> None:
    a = lacuna.from_edge_index(torch.empty(2, 0, dtype=torch.long, device=device), 3)
    layer, x = NETWORK["LAYERS"][kind](4, 4).to(device), torch.randn(3, 4, device=device, requires_grad=True)
    expected = layer.neighbours(0 * x) + layer.own(x) if kind == "sage" else 0 * x + layer.bias
    assert_same_gradients(layer(a, x), expected, x)


def test_training_may_follow_inference() -> None:
    edges, x = random_edges(), tying(NODES, 2)
    with torch.inference_mode():
        a = lacuna.from_edge_index(edges, NODES)
    assert_same_gradients(lacuna.aggregate(a, x, "max"), reduced(edges, None, x, "max"), x)
    weights = tying(edges.shape[1])
    assert_same_gradients(a.with_edge_weights(weights) @ x, reduced(edges, weights, x, "sum"), x, weights)


@pytest.mark.parametrize("kind", ["gcn", "weighted gcn", "sage", "gat"])
def test_layers_give_pygs_outputs_and_gradients(device: str, kind: str) -> None:
    geometric = pytest.importorskip("torch_geometric")
    edges, x = random_edges(device), tying(NODES, 6, device=device)
    looped, weights = NETWORK["with_self_loops"](edges, NODES), []
    ours = NETWORK["LAYERS"][kind.split()[-1]](6, 8)
    if kind == "sage":
        theirs, a = geometric.nn.SAGEConv(6, 8, "max"), lacuna.from_edge_index(geometric.EdgeIndex(edges), NODES)
        ours.neighbours, ours.own = theirs.lin_l, theirs.lin_r
    elif kind == "gat":
        theirs, a = geometric.nn.GATConv(6, 4, heads=2), lacuna.from_edge_index(looped, NODES)
        ours.linear, ours.bias = theirs.lin, theirs.bias
    else:
        theirs = geometric.nn.GCNConv(6, 8, add_self_loops=kind == "gcn")
        weights = [] if kind == "gcn" else [torch.rand(edges.shape[1], device=device).double().requires_grad_()]
        a = lacuna.from_edge_index(edges if weights else looped, NODES, *weights).to(torch.float64)
        a, ours.linear, ours.bias = NETWORK["normalized"](a), theirs.lin, theirs.bias
    theirs.to(device, torch.float64)
    views = {"source": theirs.att_src[0, ..., None], "target": theirs.att_dst[0, ..., None]} if kind == "gat" else {}
    y = torch.func.functional_call(ours, views, (a, x.relu()))
    assert_same_gradients(y, theirs(x.relu(), edges, *weights), x, *weights, *theirs.parameters(), tolerance=1e-9)


@pytest.mark.filterwarnings("error:.*lru_cache")
def test_a_step_may_be_compiled_or_recomputed() -> None:
    edges = random_edges()
    a, inputs = lacuna.from_edge_index(edges, NODES), (tying(NODES, 2), tying(edges.shape[1]))

    def step(x: Tensor, weights: Tensor) -> Tensor:
        return lacuna.aggregate(lacuna.softmax(a.with_edge_weights(weights)), x, "max") + a.detach() @ x

    assert_same_gradients(torch.compile(step, backend="eager")(*inputs), step(*inputs), *inputs)
    assert_same_gradients(checkpoint(step, *inputs, use_reentrant=False), step(*inputs), *inputs)


def test_the_example_learns(device: str) -> None:
    printed = subprocess.check_output([sys.executable, EXAMPLE, "--device", device], text=True)
    assert float(printed.split()[-1]) > 0.9  # a node's own features give about 0.55


EDGES = np.array([[0, 1, 3], [1, 0, 2]])
GRAPH, X = lacuna.from_edge_index(EDGES, 4), np.ones((4, 2), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lacuna.from_edge_index(EDGES, 3), lacuna.InvalidError, r"edge_index\[0\]\[2\].* is 3.*0 to 2"),
        (lambda: lacuna.from_edge_index(EDGES, (4, 2)), lacuna.InvalidError, r"edge_index\[1\]\[2\].* is 2"),
        (lambda: lacuna.from_edge_index(EDGES - 1, 4), lacuna.InvalidError, "is -1"),
        (lambda: lacuna.from_edge_index(EDGES + 2**32, 4), lacuna.InvalidError, "is 429496729"),
        (lambda: lacuna.from_edge_index(EDGES, 2**64 + 4), ValueError, "must be the number of nodes"),
        (lambda: lacuna.from_edge_index(EDGES.T, 4), ValueError, "must have two rows"),
        (lambda: lacuna.from_edge_index(EDGES / 1, 4), ValueError, "the dtype of edge_index is 'float64'"),
        (lambda: lacuna.from_edge_index(EDGES, 4, np.ones(4)), ValueError, "need 3 in the last axis"),
        (lambda: lacuna.from_edge_index(EDGES, 4, torch.ones(3)), ValueError, "of one kind"),
        (lambda: GRAPH.transpose().with_edge_weights(np.ones(3)), ValueError, "no order of edges"),
        (lambda: lacuna.aggregate(GRAPH, X, "add"), ValueError, "must be one of 'sum', 'mean'"),  # type: ignore[call-overload]
        (lambda: lacuna.aggregate(GRAPH, X, "mean", winners=True), ValueError, "no winners"),
        (lambda: lacuna.aggregate(GRAPH.convert("2:4"), X, "max"), lacuna.NotSupportedError, "must be a CSR"),
        (lambda: lacuna.softmax(GRAPH), lacuna.NotSupportedError, "values=None"),
    ],
)
def test_errors(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
