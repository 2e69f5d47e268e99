"""Three layers of graph networks on Lacuna. Run this file to train one of them to find the communities of a graph."""

import argparse

import torch
from torch import Tensor, nn

import lacuna
from lacuna import SparseMatrix


def with_self_loops(edge_index: Tensor, nodes: int) -> Tensor:
    """Each node gets exactly one, as in PyTorch Geometric's GCNConv and GATConv."""
    loops = torch.arange(nodes, device=edge_index.device).expand(2, -1)
    return torch.cat([edge_index[:, edge_index[0] != edge_index[1]], loops], 1)


def normalized(a: SparseMatrix) -> SparseMatrix:
    """GCN's matrix, in which each edge's weight is divided by the roots of the degrees at its two ends."""
    degrees = a @ torch.ones(a.shape[1], 1, dtype=a.dtype, device=a.device)
    roots = degrees.masked_fill(degrees == 0, torch.inf).rsqrt()
    factors = lacuna.sddmm(roots, roots.T, a)
    return factors if a.values is None else a.with_values(a.values * factors.values)


class GCN(nn.Module):
    """It takes a normalized matrix."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, a: SparseMatrix, x: Tensor) -> Tensor:
        messages: Tensor = self.linear(x)
        return a @ messages + self.bias


class GraphSAGE(nn.Module):
    def __init__(self, inputs: int, outputs: int, reduce: lacuna.Reduce = "max") -> None:
        super().__init__()
        self.reduce = reduce
        self.neighbours = nn.Linear(inputs, outputs)
        self.own = nn.Linear(inputs, outputs, bias=False)

    def forward(self, a: SparseMatrix, x: Tensor) -> Tensor:
        y: Tensor = self.neighbours(lacuna.aggregate(a, x, self.reduce)) + self.own(x)
        return y


class GAT(nn.Module):
    """The heads share out the outputs, and are a batch of matrices with one pattern."""

    def __init__(self, inputs: int, outputs: int, heads: int = 2) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.source = nn.Parameter(torch.randn(heads, outputs // heads, 1) / outputs**0.5)
        self.target = nn.Parameter(torch.randn(heads, outputs // heads, 1) / outputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, a: SparseMatrix, x: Tensor) -> Tensor:
        messages: Tensor = self.linear(x).unflatten(1, (len(self.source), -1)).transpose(0, 1)
        source, target = messages @ self.source, messages @ self.target
        # An edge's score is target[i] + source[j], which is the product of (target[i], 1) and (1, source[j]).
        ones = torch.ones_like(source)
        scores = lacuna.sddmm(torch.cat([target, ones], 2), torch.cat([ones, source], 2).mT, a)
        attention = lacuna.softmax(scores.with_values(nn.functional.leaky_relu(scores.values, 0.2)))
        return (attention @ messages).transpose(0, 1).flatten(1) + self.bias


LAYERS = {"gcn": GCN, "sage": GraphSAGE, "gat": GAT}


def communities(nodes: int, count: int, device: str) -> tuple[Tensor, Tensor, Tensor]:
    """Edges that mostly stay within a community, features that tell little of it by themselves, and the communities."""
    labels = torch.arange(nodes, device=device) % count
    sources, targets = torch.randint(nodes, (2, 16 * nodes), device=device)
    stays = torch.rand(len(sources), device=device) < 0.8
    targets = torch.where(stays, targets - labels[targets] + labels[sources], targets)
    features = torch.randn(nodes, 16, device=device) + nn.functional.one_hot(labels, 16)
    return torch.stack([sources, targets]), features, labels


def train(kind: str, device: str, nodes: int = 1000, classes: int = 4) -> float:
    """Gives the accuracy on the nodes whose labels were held out."""
    torch.manual_seed(0)
    edge_index, x, labels = communities(nodes, classes, device)
    a = lacuna.from_edge_index(edge_index if kind == "sage" else with_self_loops(edge_index, nodes), nodes)
    if kind == "gcn":
        a = normalized(a)
    layers = nn.ModuleList([LAYERS[kind](x.shape[1], 32), LAYERS[kind](32, classes)]).to(device)
    optimizer = torch.optim.Adam(layers.parameters(), lr=0.02)
    known = nodes // 2
    for _ in range(40):
        logits = layers[1](a, layers[0](a, x).relu())
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits[:known], labels[:known]).backward()
        optimizer.step()
    return float((logits.argmax(1) == labels)[known:].float().mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layer", nargs="?", choices=LAYERS, default="gat")
    parser.add_argument("--device", default="cuda" if lacuna.backend != "host" and torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    print(f"accuracy on held-out nodes: {train(arguments.layer, arguments.device):.2f}")
