// Optimising chooses the kernels that multiply a matrix, and makes the copy that they read.
#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/sparse.hpp"
#include "runtime/structured.hpp"

namespace lacuna {
namespace {

// A copy holds memory and slows updates, so the model must favour it by more than its own error.
constexpr double least_gain = 1.1;

struct RouteCandidate {
  Packing packing;
  bool is_copy = true;
  double bytes = 0;  // of the copy
  bool stored_entries_only = true;
  double estimated_us = 0;
};

double real(int64_t count) { return static_cast<double>(count); }
double index_bytes(int64_t largest) { return largest <= INT32_MAX ? 4 : 8; }

// The matrix's own arrays first, and then each copy that could be made.
std::vector<RouteCandidate> candidates_for(const Matrix& matrix, const Census& census) {
  const auto [rows, cols, batch] = matrix.extents;
  const int64_t lines = rows * batch;
  const double value_bytes = size_of(matrix.type);
  const lacuna_route own = route_of(matrix);
  const auto* ell = std::get_if<BlockedEll>(&matrix.arrays);
  std::vector<RouteCandidate> found{
      {.packing = {.route = own, .terms = census.stored, .heaviest_band = census.heaviest_band}, .is_copy = false}};
  if (ell != nullptr) found[0].packing = {own, census.stored, ell->block_size, ell->width};

  const auto add = [&](const Packing& packing, double bytes) {
    if (packing.route == own && packing.block_size == found[0].packing.block_size) return;
    found.push_back({.packing = packing, .bytes = bytes, .stored_entries_only = packing.terms == census.entries});
  };
  const double offsets_bytes = real(lines + 1) * index_bytes(census.entries);
  add({.route = LACUNA_ROUTE_CSR, .terms = census.entries, .heaviest_band = census.heaviest_band},
      offsets_bytes + real(census.entries) * (value_bytes + index_bytes(cols - 1)));
  for (const auto& [size, covered, width] : census.blockings) {
    const double indices_bytes = real(batch * ceil_div(rows, size)) * index_bytes(ceil_div(cols, size) - 1);
    add({LACUNA_ROUTE_BLOCKED_ELL, covered, size, width},
        real(width) * (indices_bytes + real(lines) * real(size) * value_bytes));
  }
  if (census.is_2_4) {
    lacuna_2_4 arrays = lacuna_2_4_shape(matrix.type, rows, cols);
    arrays.batch_count = batch;
    // Padding past the last column multiplies nothing.
    add({LACUNA_ROUTE_2_4, lines * (cols / 4 * 2 + std::min<int64_t>(cols % 4, 2))},
        static_cast<double>(packed_bytes(arrays, LACUNA_PACKING_ALIGNED)));
  }
  if (has_compact_form(matrix.type)) {
    const int64_t segments = ceil_div<int64_t>(cols, segment_cols);
    add({LACUNA_ROUTE_BITMAP, census.entries}, real(census.entries) * value_bytes +
                                                   real(lines * position_bytes_per_row(cols)) +
                                                   real(lines * segments + 1) * index_bytes(census.entries));
    found.back().stored_entries_only = census.entries == lines * cols;
  }
  add({LACUNA_ROUTE_DENSE, lines * cols}, real(lines * cols) * value_bytes);
  return found;
}

// Why a candidate cannot serve; null if it can.
const char* obstacle_to(const RouteCandidate& candidate, const Matrix& matrix, const Census& census,
                        const lacuna_optimization& wishes) {
  if (wishes.stored_entries_only != 0 && !candidate.stored_entries_only) {
    return "it multiplies entries that are not stored, which stored_entries_only forbids";
  }
  if (!candidate.is_copy) return nullptr;
  if (census.stored != census.entries && size_of(matrix.type) < 4) {
    return "sparse has repeated entries, whose sums its type would round";
  }
  if (candidate.bytes > real(wishes.memory_limit_bytes)) {
    return "its copy needs more than memory_limit_bytes";
  }
  return nullptr;
}

Census inspect(Device& device, const Matrix& matrix) {
  Storage scratch = device.scratch();
  return device.converter().inspect(matrix, scratch);
}

RouteCandidate choose_route(Device& device, const Matrix& matrix, const Census& census,
                            const lacuna_optimization& wishes) {
  const auto handicapped = [](const RouteCandidate& one) { return one.estimated_us * (one.is_copy ? least_gain : 1); };
  std::optional<RouteCandidate> best;
  // Two routes may have no candidate.
  const char* obstacle =
      wishes.route == LACUNA_ROUTE_2_4 ? "the pattern of sparse is not 2:4" : "sparse is not of f16, bf16 or f32";
  for (RouteCandidate& candidate : candidates_for(matrix, census)) {
    if (wishes.route != LACUNA_ROUTE_AUTOMATIC && wishes.route != candidate.packing.route) continue;
    obstacle = obstacle_to(candidate, matrix, census, wishes);
    if (obstacle != nullptr) continue;
    candidate.estimated_us = device.estimate_us(matrix, candidate.packing, std::max<int64_t>(wishes.expected_n, 1));
    if (!best || handicapped(candidate) < handicapped(*best)) best = candidate;
  }
  if (!best) fail(LACUNA_NOT_SUPPORTED, "optimization.route is ", format_of(wishes.route).name, ", but ", obstacle);
  return *best;
}

Owned repack(Device& device, const Matrix& from, const Packing& packing) {
  return convert(device, from, format_of(packing.route).id, {.keep_zeros = true, .block_size = packing.block_size});
}

// A compact matrix is there to save memory, so it never gets a copy.
void keep_compact(const lacuna_sparse_s& sparse, const lacuna_optimization& wishes) {
  const Format& own = sparse.format();
  if (wishes.route != LACUNA_ROUTE_AUTOMATIC && wishes.route != own.route) {
    fail(LACUNA_NOT_SUPPORTED, "optimization.route is ", format_of(wishes.route).name,
         ", but a compact matrix keeps its own: lacuna_sparse_convert unpacks it");
  }
  if (wishes.stored_entries_only != 0 && own.id == LACUNA_FORMAT_BITMAP) {
    fail(LACUNA_NOT_SUPPORTED, "optimization.stored_entries_only is set, but a bitmap multiplies its zeros too");
  }
}

}  // namespace

void optimize(Device& device, lacuna_sparse_s& sparse, lacuna_optimization wishes) {
  if (sparse.is_compact()) return keep_compact(sparse, wishes);
  const Census census = inspect(device, sparse.matrix);
  RouteCandidate best = choose_route(device, sparse.matrix, census, wishes);
  Owned copy;
  try {
    if (best.is_copy) copy = repack(device, sparse.matrix, best.packing);
  } catch (const SumOutOfRange&) {
    if (wishes.route != LACUNA_ROUTE_AUTOMATIC) throw;
    wishes.memory_limit_bytes = 0;  // the matrix's own arrays keep its repeats apart
    best = choose_route(device, sparse.matrix, census, wishes);
  }
  Matrix& routed = copy ? copy->matrix : sparse.matrix;
  const int64_t bytes_left = wishes.memory_limit_bytes - (copy ? copy->storage.bytes() : 0);
  sparse.parcels = deal_out(device, routed, wishes.expected_n, bytes_left);
  if (auto* own = std::get_if<Csr>(&sparse.matrix.arrays)) own->parcels = {};
  if (auto* csr = std::get_if<Csr>(&routed.arrays)) {
    csr->heaviest_band = census.heaviest_band;
    csr->parcels = sparse.parcels.view;
  }
  sparse.repacked = std::move(copy);
  sparse.route = {.stored_entries_only = best.stored_entries_only,
                  .has_repeats = census.stored != census.entries,
                  .estimated_us = best.estimated_us};
}

void refresh_copy(Device& device, lacuna_sparse_s& sparse) {
  if (!sparse.repacked) return;
  const auto drop_copy = [&] {  // a stale one would give wrong products
    sparse.route = {};
    sparse.repacked.reset();
    sparse.parcels = {};
  };
  try {
    // A stored zero stays part of the pattern, since an update may give it a value.
    const Matrix& copy = sparse.repacked->matrix;
    const Selection selection{
        .keep_zeros = true, .block_size = block_size_or(copy, 1), .values_only = !sparse.route.has_repeats};
    Storage scratch = device.scratch();
    device.converter().fill(sparse.matrix, selection, copy, scratch);
  } catch (const SumOutOfRange&) {
    // The matrix's own arrays still give the right products, but a graph that a GPU has captured would read the copy.
    drop_copy();
    if (!device.is_host()) throw;
  } catch (...) {
    drop_copy();
    throw;
  }
}

}  // namespace lacuna
