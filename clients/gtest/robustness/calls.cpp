#include "calls.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <numeric>
#include <sstream>
#include <tuple>
#include <utility>

namespace lacuna::clients {
namespace {

constexpr lacuna_format structured = LACUNA_FORMAT_2_4;
constexpr lacuna_format csr = LACUNA_FORMAT_CSR;
constexpr lacuna_format blocked_ell = LACUNA_FORMAT_BLOCKED_ELL;
constexpr lacuna_format bitmap = LACUNA_FORMAT_BITMAP;
constexpr std::array formats{structured, csr, blocked_ell, bitmap};
constexpr int64_t side = Inputs::side;

Matrix uploaded_matrix(Device& device, const lacuna_dense& layout, const Values& values) {
  const Matrix host = host_matrix(device, layout);
  for (int64_t i = 0; i < std::ssize(values); ++i) set(host.view, 0, i / layout.cols, i % layout.cols, values[i]);
  return copy_to_device(device, host);
}

std::string text_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string named(const char* call, lacuna_format format) { return call + (" of format " + std::to_string(format)); }

testing::AssertionResult made_a(Scene& s) { return s.holds_a(s.made); }
testing::AssertionResult wrote_a(Scene& s) { return s.d_is_a(); }

lacuna_status multiply(Scene& s) {
  return lacuna_spmm(s.handle, s.sparse, &s.inputs->identity.view, &s.d.view(), nullptr);
}

void add_calls_on_a_format(std::vector<Call>& calls, lacuna_format format) {
  const auto add = [&](const char* name, auto run, const decltype(Call::verify)& verify) {
    calls.push_back({.name = named(name, format), .format = format, .run = run, .verify = verify});
  };
  const lacuna_conversion to_next = lacuna_default_conversion(format == bitmap ? structured : formats[format]);
  lacuna_conversion pruning = lacuna_default_conversion(format);
  pruning.sparsity = 0.5;  // only zeros
  pruning.block_size = 2;
  add("spmm", multiply, wrote_a);
  add("to_dense", [](Scene& s) { return lacuna_sparse_to_dense(s.handle, s.sparse, &s.d.view()); }, wrote_a);
  add("validate", [](Scene& s) { return lacuna_sparse_validate(s.handle, s.sparse, nullptr); }, nullptr);
  add("transpose", [](Scene& s) { return lacuna_sparse_transpose(s.handle, s.sparse, 0, nullptr, &s.made); }, made_a);
  add("convert", [=](Scene& s) { return lacuna_sparse_convert(s.handle, s.sparse, &to_next, &s.made); }, made_a);
  add(
      "convert_dense",
      [=](Scene& s) { return lacuna_sparse_convert_dense(s.handle, &s.inputs->a.view, &pruning, &s.made); }, made_a);
  add(
      "from_dense",
      [=](Scene& s) {
        return lacuna_sparse_from_dense(s.handle, &s.inputs->a.view, format, LACUNA_PRUNE_TILE, &s.made);
      },
      made_a);
}

void add_routes(std::vector<Call>& calls) {
  for (const lacuna_route route :
       {LACUNA_ROUTE_2_4, LACUNA_ROUTE_CSR, LACUNA_ROUTE_BLOCKED_ELL, LACUNA_ROUTE_DENSE, LACUNA_ROUTE_BITMAP}) {
    lacuna_optimization wishes = lacuna_default_optimization();
    wishes.route = route;
    const auto optimize = [=](Scene& s) { return lacuna_sparse_optimize(s.handle, s.sparse, &wishes); };
    const lacuna_format format = route == LACUNA_ROUTE_CSR ? blocked_ell : csr;
    calls.push_back({"optimize for route " + std::to_string(route), format, optimize});
    calls.push_back({"update of route " + std::to_string(route), format,
                     [](Scene& s) { return lacuna_sparse_update(s.handle, s.sparse, nullptr); },
                     [=](Scene& s) { check(optimize(s)); }});
  }
  calls.push_back({"update_permuted", csr, [](Scene& s) {
                     return lacuna_sparse_update_permuted(s.handle, s.sparse, s.inputs->coo.values,
                                                          s.inputs->unpermuted, 0);
                   }});
}

lacuna_status from_csc(Scene& s) {
  const lacuna_coo& coo = s.inputs->coo;
  lacuna_csc arrays = lacuna_csc_shape(coo.type, side, side, coo.entries);
  std::tie(arrays.offsets, arrays.indices, arrays.values) = std::tie(s.inputs->offsets, coo.col_indices, coo.values);
  return lacuna_sparse_from_csc(s.handle, &arrays, nullptr, &s.made);
}

lacuna_status from_bsr(Scene& s) {
  const lacuna_coo& coo = s.inputs->coo;
  lacuna_bsr arrays = lacuna_bsr_shape(coo.type, side, side, 1, coo.entries);
  std::tie(arrays.offsets, arrays.indices, arrays.values) = std::tie(s.inputs->offsets, coo.col_indices, coo.values);
  return lacuna_sparse_from_bsr(s.handle, &arrays, blocked_ell, &s.made);
}

// A as one block, whose index is the first offset.
lacuna_status from_slot_major_ell(Scene& s) {
  lacuna_blocked_ell arrays = lacuna_blocked_ell_shape(LACUNA_F16, side, side, side, 1);
  arrays.indices = s.inputs->offsets;
  arrays.values = s.inputs->a.view.data;
  return lacuna_sparse_from_slot_major_ell(s.handle, &arrays, LACUNA_BLOCK_ROW_MAJOR, &s.made);
}

template <auto empty, auto get, auto wrap, class... Shape>
lacuna_status wrap_own_arrays(Scene& s, Shape... shape) {
  auto arrays = empty(LACUNA_F16, shape...);
  const lacuna_status status = get(s.sparse, &arrays);
  return status != LACUNA_SUCCESS ? status : wrap(s.handle, &arrays, &s.made);
}

void add_imports(std::vector<Call>& calls) {
  const auto add = [&](const char* name, lacuna_format format, lacuna_status (*run)(Scene&)) {
    calls.push_back({.name = name, .format = format, .run = run, .verify = made_a});
  };
  add("from_coo", csr, [](Scene& s) { return lacuna_sparse_from_coo(s.handle, &s.inputs->coo, nullptr, &s.made); });
  add("from_csc", csr, from_csc);
  add("from_bsr", csr, from_bsr);
  add("from_slot_major_ell", csr, from_slot_major_ell);
  add("wrap_2_4", structured, [](Scene& s) {
    return wrap_own_arrays<lacuna_2_4_shape, lacuna_sparse_get_2_4, lacuna_sparse_wrap_2_4>(s, 0, 0);
  });
  add("wrap_csr", csr, [](Scene& s) {
    return wrap_own_arrays<lacuna_csr_shape, lacuna_sparse_get_csr, lacuna_sparse_wrap_csr>(s, 0, 0, 0);
  });
  add("wrap_blocked_ell", blocked_ell, [](Scene& s) {
    return wrap_own_arrays<lacuna_blocked_ell_shape, lacuna_sparse_get_blocked_ell, lacuna_sparse_wrap_blocked_ell>(
        s, 0, 0, 1, 0);
  });
}

// Within half a step of int8.
testing::AssertionResult made_nearly_a(Scene& s) {
  check(lacuna_sparse_to_dense(s.handle, s.made, &s.d.view()));
  check(lacuna_synchronize(s.handle));
  const Values found = values_of(s.d.download().view);
  const auto is_near = [](double left, double right) { return std::abs(left - right) < 0.05; };
  return testing::AssertionResult(std::ranges::equal(found, s.inputs->values, is_near));
}

void add_compact_calls(std::vector<Call>& calls) {
  lacuna_quantization choices = lacuna_default_quantization(LACUNA_CODES_I8);
  choices.zero_points = 1;
  const auto quantize = [=](Scene& s) { return lacuna_sparse_quantize(s.handle, s.sparse, &choices, &s.made); };
  // One of the offsets is the number of columns.
  const auto multiply_one_group = [](Scene& s) {
    return lacuna_spmm_grouped(s.handle, s.sparse, s.inputs->offsets + (side / 2), LACUNA_INDEX_I32,
                               &s.inputs->identity.view, &s.d.view(), nullptr);
  };
  for (const lacuna_format format : {structured, bitmap}) {
    calls.push_back({.name = named("quantize", format), .format = format, .run = quantize, .verify = made_nearly_a});
    calls.push_back(
        {.name = named("spmm_grouped", format), .format = format, .run = multiply_one_group, .verify = wrote_a});
  }
  const auto wrap = [](Scene& s) {
    lacuna_compact arrays = lacuna_empty_compact();
    const lacuna_status status = lacuna_sparse_get_compact(s.sparse, &arrays);
    return status != LACUNA_SUCCESS ? status : lacuna_sparse_wrap_compact(s.handle, &arrays, &s.made);
  };
  calls.push_back({.name = "wrap_compact", .format = bitmap, .run = wrap, .verify = made_a});
}

// A's values become those of A times the identity. A's terms with the identity are positive, or zero.
void add_training_calls(std::vector<Call>& calls) {
  const auto sample = [](Scene& s) {
    lacuna_csr arrays = lacuna_empty_csr();
    const lacuna_status status = lacuna_sparse_get_csr(s.sparse, &arrays);
    const lacuna_dense values = lacuna_per_col(arrays.values, arrays.type, arrays.entries);
    if (status != LACUNA_SUCCESS) return status;
    return lacuna_sddmm(s.handle, &s.inputs->a.view, &s.inputs->identity.view, s.sparse, &values, nullptr);
  };
  const auto take_max = [](Scene& s) {
    const lacuna_reduction reduction = lacuna_default_reduction(LACUNA_REDUCE_MAX);
    return lacuna_spmm_reduce(s.handle, s.sparse, &s.inputs->identity.view, &s.d.view(), &reduction, nullptr);
  };
  calls.push_back({"sddmm", csr, sample});
  calls.push_back({.name = "spmm_reduce", .format = csr, .run = take_max, .verify = wrote_a});
}

lacuna_status compress_and_expand(Scene& s) {
  lacuna_2_4 arrays = lacuna_empty_2_4();
  lacuna_status status = lacuna_sparse_get_2_4(s.sparse, &arrays);
  if (status == LACUNA_SUCCESS)
    status = lacuna_2_4_compress(s.handle, &s.inputs->a.view, LACUNA_PRUNE_NONE, &arrays, nullptr);
  return status != LACUNA_SUCCESS ? status : lacuna_2_4_expand(s.handle, &arrays, &s.d.view());
}

void add_calls_on_a_handle(std::vector<Call>& calls) {
  const auto add = [&](const char* name, lacuna_status (*run)(Scene&), decltype(Call::verify) verify) {
    calls.push_back({.name = name, .format = structured, .run = run, .verify = std::move(verify)});
  };
  add(
      "create",
      [](Scene& s) { return lacuna_create_with_options(&s.made_handle, s.inputs->device->info().device, &s.options); },
      [](Scene& s) {
        std::swap(s.handle, s.made_handle);
        return s.holds_a(s.sparse);
      });
  add(
      "gemm",
      [](Scene& s) { return lacuna_gemm(s.handle, &s.inputs->a.view, &s.inputs->identity.view, &s.d.view(), nullptr); },
      wrote_a);
  add(
      "prune", [](Scene& s) { return lacuna_2_4_prune(s.handle, &s.inputs->a.view, LACUNA_PRUNE_TILE, &s.d.view()); },
      wrote_a);
  add("compress and expand", compress_and_expand, wrote_a);
  add("check", [](Scene& s) { return lacuna_2_4_check(s.handle, &s.inputs->a.view, nullptr); }, nullptr);
}

// Each ends with the tuning of one product.
void add_tuning_calls(std::vector<Call>& calls) {
  const auto multiplied = [](Scene& s) {
    s.path = s.inputs->path("tuning.txt");
    check(multiply(s));
    s.d.poison();
  };
  const auto recorded = [=](Scene& s) {
    multiplied(s);
    check(lacuna_record_tuning(s.handle));
  };
  const auto save = [](Scene& s) { return lacuna_save_tuning(s.handle, s.path.c_str()); };
  const auto saved_and_cleared = [=](Scene& s) {
    recorded(s);
    check(save(s));
    check(lacuna_load_tuning(s.handle, nullptr));
  };
  const auto is_saved = [](Scene& s) {
    const std::string text = text_of(s.path);
    lacuna_kernel kernel = lacuna_empty_kernel();
    check(lacuna_last_kernel(s.handle, &kernel));
    const bool whole = text.find(kernel.name) != std::string::npos && text.ends_with('\n');
    return testing::AssertionResult(whole) << "the file holds \"" << text << '"';
  };
  const auto is_held = [=](Scene& s) {
    check(save(s));
    return is_saved(s);
  };
  calls.push_back(
      {"record_tuning", structured, [](Scene& s) { return lacuna_record_tuning(s.handle); }, multiplied, is_held});
  calls.push_back({"save_tuning", structured, save, recorded, is_saved});
  calls.push_back({"load_tuning", structured, [](Scene& s) { return lacuna_load_tuning(s.handle, s.path.c_str()); },
                   saved_and_cleared, is_held});
  calls.push_back({"last_candidates", structured,
                   [](Scene& s) {
                     size_t count = 0;
                     return lacuna_last_candidates(s.handle, nullptr, 0, &count);
                   },
                   multiplied});
}

lacuna_status load_a(Scene& s, lacuna_file file) {
  return lacuna_load_dense(s.handle, file, nullptr, nullptr, &s.d.view());
}

lacuna_status load_2_4_and_expand(Scene& s) {
  lacuna_2_4 arrays = lacuna_empty_2_4();
  lacuna_status status = lacuna_sparse_get_2_4(s.sparse, &arrays);
  if (status == LACUNA_SUCCESS) status = lacuna_load_2_4(s.handle, s.file, nullptr, nullptr, &arrays);
  return status != LACUNA_SUCCESS ? status : lacuna_2_4_expand(s.handle, &arrays, &s.d.view());
}

testing::AssertionResult file_holds_a(Scene& s) {
  lacuna_file_close(std::exchange(s.made_file, nullptr));
  check(lacuna_file_open(&s.made_file, s.path.c_str()));
  check(load_a(s, s.made_file));
  return s.d_is_a();
}

// An .npy file takes the dense A.
void add_file_calls(std::vector<Call>& calls, const std::string& file, lacuna_format format) {
  const bool dense = file.ends_with(".npy");
  const auto choose_path = [=](Scene& s) { s.path = s.inputs->path(file); };
  const auto create = [](Scene& s, lacuna_writer* writer) { return lacuna_writer_create(writer, s.path.c_str()); };
  const auto add = [=](Scene& s) {
    return dense ? lacuna_writer_add_dense(s.handle, s.writer, nullptr, &s.inputs->a.view, 0, nullptr)
                 : lacuna_writer_add_sparse(s.handle, s.writer, nullptr, s.sparse, 0, nullptr);
  };
  const auto commit = [](Scene& s) { return lacuna_writer_commit(s.writer); };
  const auto created = [=](Scene& s) {
    choose_path(s);
    check(create(s, &s.writer));
  };
  const auto added = [=](Scene& s) {
    created(s);
    check(add(s));
  };
  const auto commits_a = [=](Scene& s) {
    check(commit(s));
    return file_holds_a(s);
  };
  const auto written = [=](Scene& s) {
    choose_path(s);
    if (std::filesystem::exists(s.path)) return;
    added(s);
    check(commit(s));
    lacuna_writer_destroy(std::exchange(s.writer, nullptr));
  };
  const auto opened = [=](Scene& s) {
    written(s);
    check(lacuna_file_open(&s.file, s.path.c_str()));
  };
  const auto load_sparse = [](Scene& s) {
    return lacuna_load_sparse(s.handle, s.file, nullptr, nullptr, LACUNA_F16, nullptr, &s.made);
  };
  const auto open = [](Scene& s) { return lacuna_file_open(&s.made_file, s.path.c_str()); };
  const auto loads_a = [](Scene& s) {
    return succeeds(load_a(s, s.made_file)) ? s.d_is_a() : testing::AssertionFailure();
  };

  calls.push_back(
      {"writer_create of " + file, format, [=](Scene& s) { return create(s, &s.made_writer); }, choose_path});
  calls.push_back({"writer_add to " + file, format, add, created, commits_a});
  calls.push_back({.name = "writer_commit of " + file,
                   .format = format,
                   .run = commit,
                   .prepare = added,
                   .verify = file_holds_a,
                   .ends_the_writer = true});
  const auto opened_and_created = [=](Scene& s) {
    opened(s);
    check(create(s, &s.writer));
  };
  calls.push_back({"writer_copy_tensor to " + file, format,
                   [](Scene& s) { return lacuna_writer_copy_tensor(s.writer, s.file, nullptr); }, opened_and_created,
                   commits_a});
  if (file.ends_with(".safetensors")) {
    calls.push_back({"writer_add_metadata to " + file, format,
                     [](Scene& s) { return lacuna_writer_add_metadata(s.writer, "a key", "a value"); }, added,
                     commits_a});
  }
  calls.push_back({"file_open of " + file, format, open, written, loads_a});
  calls.push_back({"load_sparse of " + file, format, load_sparse, opened, made_a});
  if (format == LACUNA_FORMAT_2_4 && file.ends_with(".safetensors")) {
    calls.push_back({"load_2_4 of " + file, format, load_2_4_and_expand, opened, wrote_a});
  }
  calls.push_back({.name = "load_dense of " + file,
                   .format = format,
                   .run = [](Scene& s) { return load_a(s, s.file); },
                   .prepare = opened,
                   .verify = wrote_a,
                   .writes_as_it_goes = true});
}

void add_edge_list(std::vector<Call>& calls) {
  const auto write = [](Scene& s) {
    s.path = s.inputs->path("edges.txt");
    std::ofstream(s.path) << "# from to\n0 1\n1 2\n";
  };
  const auto open = [](Scene& s) {
    lacuna_edge_list edges;
    lacuna_edge_list_init(&edges, sizeof edges, LACUNA_GRAPH_UNDIRECTED);
    return lacuna_file_open_edges(&s.made_file, s.path.c_str(), &edges);
  };
  calls.push_back({"file_open_edges", csr, open, write});
}

}  // namespace

Inputs::Inputs(Device& owner)
    : device(&owner),
      folder(std::filesystem::path(testing::TempDir()) / ("lacuna-test-calls-" + std::to_string(getpid()))),
      values(side * side),
      coo(lacuna_coo_shape(LACUNA_F16, side, side, 2 * side)) {
  std::filesystem::create_directories(folder);
  Values ones(side * side);
  Values entries;
  std::vector<int32_t> rows;
  std::vector<int32_t> cols;
  std::vector<int32_t> starts{0};
  for (int32_t row = 0; row < side; ++row) {
    ones[row * side + row] = 1;
    for (const int32_t col : {row & ~1, row | 1}) {
      entries.push_back(values[row * side + col] = 1 + row + col);
      rows.push_back(row);
      cols.push_back(col);
    }
    starts.push_back(2 * row + 2);
  }
  a = uploaded_matrix(owner, packed(LACUNA_F16, side, side), values);
  identity = uploaded_matrix(owner, packed(LACUNA_F16, side, side), ones);
  Matrix stored = uploaded_matrix(owner, packed(LACUNA_F16, 1, coo.entries), entries);
  coo.values = stored.view.data;
  memory.push_back(std::move(stored.buffer));
  coo.row_indices = memory.emplace_back(uploaded(owner, rows)).get();
  coo.col_indices = memory.emplace_back(uploaded(owner, cols)).get();
  offsets = reinterpret_cast<const int32_t*>(memory.emplace_back(uploaded(owner, starts)).get());
  std::vector<int64_t> places(coo.entries);
  std::iota(places.begin(), places.end(), 0);
  unpermuted = reinterpret_cast<const int64_t*>(memory.emplace_back(uploaded(owner, places)).get());
}

Scene::Scene(const Inputs& given, const lacuna_options& chosen, lacuna_format format)
    : inputs(&given), options(chosen), d(*given.device, given.a.view) {
  options.workspace_bytes = 1 << 17;  // the usual one takes long to allocate
  check(lacuna_create_with_options(&handle, given.device->info().device, &options));
  lacuna_conversion conversion = lacuna_default_conversion(format);
  conversion.block_size = format == blocked_ell ? 2 : 0;
  check(lacuna_sparse_convert_dense(handle, &given.a.view, &conversion, &sparse));
}

Scene::~Scene() {
  for (lacuna_writer one : {writer, made_writer}) lacuna_writer_destroy(one);
  for (lacuna_file one : {file, made_file}) lacuna_file_close(one);
  for (lacuna_sparse one : {sparse, made}) lacuna_sparse_destroy(one);
  for (lacuna_handle one : {handle, made_handle}) lacuna_destroy(one);
}

bool Scene::has_made_nothing() const {
  return made_handle == nullptr && made == nullptr && made_file == nullptr && made_writer == nullptr;
}

testing::AssertionResult Scene::holds_a(lacuna_sparse matrix) {
  d.poison();
  const lacuna_status status = lacuna_spmm(handle, matrix, &inputs->identity.view, &d.view(), nullptr);
  const testing::AssertionResult result = status == LACUNA_SUCCESS ? d_is_a() : succeeds(status);
  d.poison();
  return result;
}

testing::AssertionResult Scene::d_is_a() const { return same_values(values_of(d.download().view), inputs->values); }

std::vector<Call> every_call() {
  std::vector<Call> calls;
  add_calls_on_a_handle(calls);
  for (const lacuna_format format : formats) add_calls_on_a_format(calls, format);
  add_imports(calls);
  add_compact_calls(calls);
  add_training_calls(calls);
  add_routes(calls);
  add_tuning_calls(calls);
  add_file_calls(calls, "a.mtx", csr);
  add_file_calls(calls, "a.npy", csr);
  add_file_calls(calls, "2_4.safetensors", structured);
  add_file_calls(calls, "blocks.safetensors", blocked_ell);
  add_edge_list(calls);
  return calls;
}

}  // namespace lacuna::clients
