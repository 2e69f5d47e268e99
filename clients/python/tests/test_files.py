"""Loading and saving."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import torch

import lacuna
from support import CHECKOUT, FORMATS, strip_pruned


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("shape", [(12, 22), (1, 12, 22), (3, 12, 22)])
def test_a_matrix_comes_back_whole_and_in_shards(tmp_path: Path, device: str, format: Any, shape: Any) -> None:
    path, w = tmp_path / "a.safetensors", strip_pruned(torch.randn(shape, device=device).bfloat16())
    lacuna.save(path, lacuna.from_dense(w, format, block_size=FORMATS[format].get("block_size")))
    a = lacuna.load(path, device=device)
    assert a.format == format
    assert torch.equal(a.to_dense(), w)
    shard = lacuna.load(path, rows=slice(4, 8), cols=slice(8, None), dtype=np.float32)
    np.testing.assert_array_equal(shard.to_dense(), w[..., 4:8, 8:].float().cpu())


def test_dense_tensors_and_metadata(tmp_path: Path) -> None:
    tensors = {"scalar": np.array(2.0), "bias": np.arange(3.0), "kernel": np.arange(24.0).reshape(2, 3, 4).T}
    lacuna.save(tmp_path / "model.safetensors", tensors, {"note": "é"})
    with lacuna.File(tmp_path) as file:
        assert file.metadata == {"note": "é"}
        assert (file.tensors["kernel"].shape, file.tensors["kernel"].format) == ((4, 3, 2), None)
        for name, tensor in tensors.items():
            np.testing.assert_array_equal(file.load(name), tensor, strict=True)
        np.testing.assert_array_equal(file.load("bias", rows=slice(1, None)), tensors["bias"][1:], strict=True)
    with pytest.raises(ValueError, match="closed"):
        file.load("bias")


def test_the_pinned_files_open() -> None:
    with lacuna.File(CHECKOUT / "clients/gtest/io/version-2.safetensors") as file:
        info = file.tensors["structured"]
        assert (info.shape, info.axes, info.matrix_shape) == ((3, 12, 5), (0, 2, 1), (3, 5, 12))
        assert all(list(file.load(name).to_dense()[0, 0, :5]) == [1, 2, 0, 0, 5] for name in file.tensors)
    assert lacuna.load(CHECKOUT / "clients/gtest/io/version-1.safetensors", "csr", dtype="float32").shape == (7, 18)


def test_matrix_market_is_scipys(tmp_path: Path) -> None:
    matrix = scipy.sparse.random_array((5, 7), density=0.3)
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix)
    lacuna.save(tmp_path / "b.mtx", lacuna.load(tmp_path / "a.mtx"))
    np.testing.assert_array_equal(
        scipy.sparse.coo_array(scipy.io.mmread(tmp_path / "b.mtx")).toarray(), matrix.toarray()
    )


def test_edge_lists(tmp_path: Path, device: str) -> None:
    edges = np.array([[0, 2, 2, 2], [1, 0, 1, 1]])
    np.save(tmp_path / "edges.npy", edges)
    a = lacuna.load_edges(tmp_path / "edges.npy", size=4, device=device)
    assert torch.equal(a.to_dense(), lacuna.from_edge_index(edges, 4).to(device).to_dense())
    both_ways = lacuna.load_edges(tmp_path / "edges.npy", "undirected", repeats="once")
    np.testing.assert_array_equal(both_ways.to_dense(), 1 - np.eye(3, dtype=np.float32), strict=True)
    (text := tmp_path / "ratings.txt").write_text("0.5 1 2\n4 2 2\n")
    rated = lacuna.load_edges(text, "bipartite", size=(3, 2), first_id=1, columns=(1, 2, 0))
    np.testing.assert_array_equal(rated.to_dense(), [[0, 0, 0], [0.5, 4, 0]])
    with pytest.raises(lacuna.Error, match=r"edges\.npy"):
        lacuna.load_edges(tmp_path / "edges.npy", size=2)
    with pytest.raises(ValueError, match="takes two numbers"):
        lacuna.load_edges(text, "bipartite", size=3)


def test_errors_name_the_cause_and_lose_nothing(tmp_path: Path) -> None:
    path, a = tmp_path / "a.safetensors", lacuna.from_dense(np.eye(16))
    with pytest.raises(lacuna.FileError, match=r"a\.safetensors"):
        lacuna.load(path)
    lacuna.save(path, a)
    with pytest.raises(TypeError, match="second is a list"):
        lacuna.save(path, {"first": a, "second": [1]})
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(lacuna.Error, match="other"):
        lacuna.load(path, "other")
    with pytest.raises(lacuna.InvalidError, match="8"):
        lacuna.load(path, cols=slice(3, None))
    np.testing.assert_array_equal(lacuna.load(path).to_dense(), np.eye(16))
