"""Reads a graph from a file that lists its edges."""

from typing import Any, Literal

from ._files import File, PathLike
from ._library import call
from ._matrix import SparseMatrix
from ._structs import GRAPHS, REPEATS, EdgeList, choose

_FROM_FILE = -1


class _EdgeFile(File):
    def __init__(self, path: PathLike, edges: EdgeList) -> None:
        self._edges = edges
        super().__init__(path)

    def _open(self, path: bytes) -> None:
        call("file_open_edges", self._file.out, path, self._edges)


def load_edges(
    path: PathLike,
    graph: Literal["directed", "undirected", "bipartite"] = "directed",
    *,
    size: int | tuple[int, int] | None = None,
    first_id: int | None = None,
    repeats: Literal["add", "once"] | None = None,
    columns: tuple[int, int] | tuple[int, int, int] | None = None,
    dtype: Any = "float32",
    device: Any = None,
) -> SparseMatrix:
    """A CSR matrix with a row for each target, from text with an edge on each line, or from 2 x E or E x 2 integers.

    Args:
        graph: Each undirected edge also stands for its reverse. A bipartite graph numbers its two sides apart.
        size: The number of nodes, or those of the sources and of the targets. By default as many as the file shows.
        first_id: That of the first node, which is needed if the file leaves it open.
        repeats: Whether repeated edges add up or count once. By default they add up, but an undirected edge that is
            listed in both directions is refused.
        columns: Those of the source, the target and any weight, counted from 0, if the file does not show them.
        dtype, device: As in `File.load`.
    """
    if size is not None and isinstance(size, tuple | list) != (graph == "bipartite"):
        raise ValueError(f"size is {size}, but a bipartite graph takes two numbers, and any other graph one")
    if columns is not None and (len(columns) not in (2, 3) or min(columns) < 0):
        raise ValueError(f"columns is {columns}, but must be two or three numbers from 0 on")
    if first_id is not None and first_id < 0:
        raise ValueError(f"first_id is {first_id}, but must not be negative")
    edges = EdgeList(
        graph=choose(GRAPHS, graph, "graph"),
        repeats=choose(REPEATS, repeats, "repeats"),
        first_id=_FROM_FILE if first_id is None else first_id,
    )
    edges.nodes, edges.target_nodes = size if isinstance(size, tuple | list) else (size or 0, 0)
    for name, column in zip(("source", "target", "weight"), columns or (), strict=False):
        setattr(edges, f"{name}_column", column + 1)
    with _EdgeFile(path, edges) as file:
        matrix: SparseMatrix = file.load(dtype=dtype, device=device)
    return matrix
