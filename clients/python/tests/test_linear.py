"""SparseLinear among PyTorch's features."""

import copy
import io
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

import lacuna
from lacuna.torch import SparseLinear, sparsify
from lacuna.torch._operators import fields
from support import FORMATS, FORMS, assert_close, strip_pruned

EVERY_FORMAT = pytest.mark.parametrize("format", [*FORMATS, *FORMS])
PLAIN_FORMATS = pytest.mark.parametrize("format", FORMATS)


def twins(format: Any = "2:4", inputs: int = 22, outputs: int = 10, **options: Any) -> tuple[Any, nn.Linear]:
    dense = nn.Linear(inputs, outputs, **options)
    if format in FORMS:
        model: Any = nn.Sequential(copy.deepcopy(dense))
        sparsify(model, method="magnitude", progress=False, **FORMS[format])
        dense.weight.data = model[0].weight.to_dense()
        return model[0], dense
    dense.weight.data = strip_pruned(dense.weight.data).contiguous()
    return SparseLinear.from_dense(copy.deepcopy(dense), format, block_size=FORMATS[format].get("block_size")), dense


def gradients(layer: Any, x: Tensor) -> tuple[Tensor, ...]:
    x = x.detach().requires_grad_()
    y = layer(x)
    return y, *torch.autograd.grad(y.float().square().sum(), (x, layer.bias))


@EVERY_FORMAT
@pytest.mark.parametrize("bias", [False, True])
def test_any_leading_axes_and_strides(device: str, format: str, bias: bool) -> None:
    sparse, dense = twins(format, bias=bias, device=device)
    base = torch.randn(3, 22, 44, device=device)
    x = base[..., :22]
    views = x, x[0, 0], x[0], x[:0], x[None], x.mT, x[0].T, base[..., ::2], x[0, 0].expand(5, 22), base[0, :, 1:23]
    negated = torch.complex(x[0], x[1]).conj().imag
    for x in (*views, negated, base[0, 0].unfold(0, 22, 1), base[0, 0, :1].expand(4, 22), views[0].contiguous()):
        for mode in (torch.no_grad, torch.enable_grad, torch.inference_mode):
            with mode():
                assert_close(sparse(x), dense(x))
                assert sparse(x).is_contiguous()


@PLAIN_FORMATS
def test_gradients(device: str, format: str) -> None:
    sparse, dense = twins(format, device=device, dtype=torch.float64)
    for shape in ((22,), (2, 3, 22)):
        x = torch.randn(shape, device=device, dtype=torch.float64)
        assert_close(gradients(sparse, x), gradients(dense, x), 1e-12)
    assert_close(gradients(sparse, x)[1], torch.func.grad(lambda x: torch.vmap(sparse)(x).square().sum())(x))
    assert_close(torch.func.jacrev(sparse)(x[0, 0]), dense.weight)
    assert torch.autograd.gradgradcheck(lambda x: sparse(x).square(), x[0, 0].requires_grad_())


@pytest.mark.parametrize("form", FORMS)
def test_gradients_through_compact_weights(device: str, form: str) -> None:
    sparse, dense = twins(form, device=device)
    x = torch.randn(2, 3, 22, device=device)
    assert_close(gradients(sparse, x), gradients(dense, x))


@pytest.mark.parametrize("format", ["2:4", *FORMS])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast(device: str, format: str, dtype: torch.dtype) -> None:
    sparse, dense = twins(format, device=device)
    x = torch.randn(4, 22, device=device)
    with torch.autocast(device, dtype):
        assert_close(gradients(sparse, x), gradients(dense, x), 0.05)
        with torch.no_grad():
            assert sparse(x).dtype == dtype
    assert sparse.weight.dtype == torch.float32


@pytest.mark.parametrize("format", [*FORMATS, "int4", "bitmap"])
@pytest.mark.parametrize("dynamic", [False, True])
def test_whole_graph_compilation(device: str, format: str, dynamic: bool) -> None:
    torch.compiler.reset()
    sparse, dense = twins(format, device=device)
    compiled = torch.compile(sparse, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    for tokens in (3, 5):
        x = torch.randn(2, tokens, 22, device=device)
        assert_close(gradients(compiled, x), gradients(dense, x))
    with torch.no_grad(), torch.autocast(device, torch.bfloat16):
        assert_close(compiled(x), dense(x), 0.05)


def test_inductor(device: str) -> None:
    torch.compiler.reset()
    sparse, dense = twins(device=device)
    compiled = torch.compile(sparse, fullgraph=True, mode="reduce-overhead" if device == "cuda" else None)
    with torch.no_grad():
        for x in torch.randn(4, 3, 22, device=device):
            assert_close(compiled(x), dense(x))


@pytest.mark.parametrize("format", ["2:4", "int4"])
def test_the_operators_pass_torchs_own_checks(device: str, format: str) -> None:
    sparse, _ = twins(format, device=device)
    x, arrays, layout = torch.randn(3, 22, device=device), list(sparse.weight.arrays), fields(sparse.weight.layout)
    torch.library.opcheck(torch.ops.lacuna.linear, (x, arrays, None, *layout))
    torch.library.opcheck(torch.ops.lacuna.swiglu, (x, arrays, None, arrays, None, *layout))
    torch.library.opcheck(torch.ops.lacuna.expand, (arrays, *layout))


@torch.no_grad()
def test_no_tracer_misses_the_product() -> None:
    sparse, dense = twins()
    first, second = torch.randn(2, 3, 22)
    for traced in (make_fx(sparse)(first), torch.export.export(sparse, (first,)).module()):
        assert_close(traced(second), dense(second))
    assert_close(torch.jit.trace(sparse, first)(second), dense(second))
    assert_close(torch.vmap(sparse)(second), dense(second))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        sparse(forward_ad.make_dual(first, second))
    assert sparse.to("meta")(first.to("meta")).shape == (3, 10)


@EVERY_FORMAT
@torch.no_grad()
def test_moves_and_copies(device: str, format: str) -> None:
    sparse, dense = twins(format)
    x = torch.randn(3, 22)
    sparse(x)
    file = io.BytesIO()
    torch.save(sparse, file)
    file.seek(0)
    copies = copy.deepcopy(sparse), torch.load(file, weights_only=False)
    getattr(sparse.weight, "scales", sparse.weight.values).zero_()
    assert_close(sparse(x), dense.bias.expand(3, 10))
    for layer in copies:
        wide = torch.float32 if format in FORMS else torch.float64
        assert_close(layer.to(device, wide)(x.to(device, wide)).cpu(), dense(x).to(wide))
        assert_close(layer.half()(x.half().to(device)).cpu(), dense(x).half(), 0.01)


@pytest.mark.parametrize("form", FORMS)
def test_a_cast_rounds_compact_weights_once(form: str) -> None:
    sparse, dense = twins(form)
    assert torch.equal(sparse.type(torch.bfloat16).weight.to_dense(), dense.weight.bfloat16())
    with pytest.raises(TypeError, match=r"but not torch\.float64"):
        sparse.double()


@pytest.mark.parametrize("form", FORMS)
def test_the_state_of_compact_weights_passes_between_dtypes(form: str) -> None:
    sparse, dense = twins(form)
    copied, assigned = (twins(form, dtype=torch.float16)[0] for _ in range(2))
    copied.load_state_dict(sparse.state_dict())
    assigned.load_state_dict(sparse.state_dict(), assign=True)
    assert_close((copied.weight.to_dense(), assigned.weight.to_dense()), (dense.weight.half(), dense.weight), 0)


@PLAIN_FORMATS
@pytest.mark.parametrize("assign", [False, True])
def test_state_dict(device: str, format: Any, assign: bool) -> None:
    sparse, dense = twins(format, device=device)
    other = SparseLinear(
        lacuna.from_dense(torch.eye(10, 22, device=device), format, block_size=sparse.weight.matrix.block_size),
        dense.bias * 0,
    )
    x = torch.randn(3, 22, device=device)
    other(x)
    state = sparse.state_dict()
    other.load_state_dict(state, assign=assign)
    assert_close(other(x), dense(x))
    with pytest.raises(RuntimeError, match="size mismatch for weight"):
        dense.load_state_dict(state, strict=False)


def test_a_bad_state_dict_is_refused() -> None:
    sparse, dense = twins()
    bad_positions = {**sparse.state_dict(), "weight.positions": torch.zeros(10, 3, dtype=torch.uint8)}
    for state, message in (
        (bad_positions, "must ascend"),
        (twins(inputs=40)[0].state_dict(), "values has the shape"),
        (dense.state_dict(), "Missing key"),
        (twins("fp8")[0].state_dict(), "was given values, positions, scales"),
    ):
        with pytest.raises(RuntimeError, match=message):
            sparse.load_state_dict(state)
    assert torch.equal(sparse.weight.to_dense(), dense.weight)


def test_it_holds_no_dense_copy(device: str) -> None:
    sparse, dense = twins(inputs=64, outputs=64, bias=False, device=device, dtype=torch.bfloat16)
    saved: list[Tensor] = []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: saved.append(tensor), lambda _: saved[0]):
        sparse(torch.randn(64, device=device, dtype=torch.bfloat16, requires_grad=True))
    for tensors in (sparse.state_dict().values(), saved):
        assert sum(each.untyped_storage().nbytes() for each in tensors) == dense.weight.nbytes * 9 // 16


def test_code_that_reads_the_weight_itself() -> None:
    sparse, dense = twins()
    x, weight = torch.randn(3, 22), sparse.weight
    assert (weight.shape, weight.dtype, weight.device) == (dense.weight.shape, torch.float32, x.device)
    assert_close(nn.functional.linear(x, weight, sparse.bias), dense(x))
    assert_close(
        (weight @ x.T, x @ weight.T, torch.cat([weight])), (dense.weight @ x.T, x @ dense.weight.T, dense.weight)
    )
    with pytest.raises(TypeError, match="frozen"):
        nn.init.normal_(weight)


@PLAIN_FORMATS
def test_a_tensors_methods_read_the_weight_and_leave_the_layer_alone(format: str) -> None:
    sparse, dense = twins(format)

    def read(w: Any) -> tuple[Tensor, ...]:
        return w.half(), w.to(torch.bfloat16), w.t(), w.view(w.size(1), -1), w[1:3], 2 * w, 1 - w

    assert_close(read(sparse.weight), read(dense.weight), 0)
    x = torch.randn(3, 22, dtype=torch.float64)
    assert_close(sparse.type(torch.float64)(x), dense.double()(x), 1e-12)


def test_bad_inputs_are_named() -> None:
    sparse, _ = twins()
    with pytest.raises(RuntimeError, match=r"shape \(3, 21\), but its last axis must have 22"):
        sparse(torch.ones(3, 21))
    with pytest.raises(RuntimeError, match=r"float64, but the layer's is torch\.float32"):
        sparse(torch.ones(22).double())
    with pytest.raises(ValueError, match=r"bias has the shape \(3,\)"):
        SparseLinear(sparse.weight.matrix, torch.ones(3))(torch.ones(22))
    sparse.weight.values = sparse.weight.values[:5]
    with pytest.raises(ValueError, match="values has the shape"):
        sparse(torch.ones(22))


def deep_twins(gpu: str, format: str = "2:4") -> tuple[Any, nn.Linear, Tensor]:
    """Few rows and many columns, so that products split their sums and so use a workspace."""
    sparse, dense = twins(format, inputs=16384, outputs=256, dtype=torch.float16)
    return sparse.to(gpu), dense.to(gpu), torch.randn(4, 8, 16384, device=gpu, dtype=torch.float16)


@torch.no_grad()
def test_streams_side_by_side(gpu: str) -> None:
    sparse, dense, inputs = deep_twins(gpu)
    torch.cuda.synchronize()

    @torch.no_grad()
    def run(x: Tensor) -> Tensor:
        with torch.cuda.stream(torch.cuda.Stream()):
            sparse(x)
            torch.cuda._sleep(10_000_000)
            doubled = 2 * x  # which a product on any other stream would read too early
            return torch.stack([sparse(doubled) for _ in range(100)])

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(run, inputs))
    torch.cuda.synchronize()
    assert_close(torch.stack(results, 1), dense(2 * inputs).expand(100, -1, -1, -1), 0.01)


@pytest.mark.parametrize("format", ["2:4", "int4", "bitmap"])
@torch.no_grad()
def test_graphs_replay_side_by_side(gpu: str, format: str) -> None:
    sparse, dense, inputs = deep_twins(gpu, format)
    graphs, results = [torch.cuda.CUDAGraph() for _ in inputs], []
    for graph, x in zip(graphs, inputs, strict=True):
        with torch.cuda.graph(graph):
            results.append(torch.stack([sparse(x) for _ in range(50)]))
    inputs.normal_()
    torch.cuda.synchronize()
    for graph in graphs:
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(10_000_000)
            graph.replay()
    torch.cuda.synchronize()
    assert_close(torch.stack(results, 1), dense(inputs).expand(50, -1, -1, -1), 0.01)


def test_a_training_step_and_a_bare_product_are_captured(gpu: str) -> None:
    sparse, dense = twins(device=gpu)
    x, graph, a = torch.randn(3, 22, device=gpu), torch.cuda.CUDAGraph(), sparse.weight.matrix
    with torch.cuda.stream(torch.cuda.Stream()):
        gradients(sparse, x)
    with torch.cuda.graph(graph):
        results = *gradients(sparse, x), a.matmul(x.T, scale_d=2)
    x.normal_()
    graph.replay()
    assert_close(results, (*gradients(dense, x), 2 * dense.weight @ x.T))
