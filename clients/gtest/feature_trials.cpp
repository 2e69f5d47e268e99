// The trials of compact weights, experts, reductions and SDDMM. They have too many choices to try every combination, so
// the choices take turns.
#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <tuple>

#include "kernel_trials.hpp"

namespace lacuna::clients {
namespace {

void add_compact_inputs(std::vector<Inputs>& all, Inputs inputs) {
  for (const Operation operation : {Operation::multiply, Operation::grouped}) {
    for (const Format format : {Format::structured, Format::bitmap}) {
      for (const lacuna_codes codes : {LACUNA_CODES_NONE, LACUNA_CODES_I4, LACUNA_CODES_I8, LACUNA_CODES_E4M3}) {
        std::tie(inputs.operation, inputs.format, inputs.codes) = std::tie(operation, format, codes);
        if (inputs.is_plain() || (format == Format::bitmap && codes == LACUNA_CODES_I4)) continue;
        if (!inputs.f32_scales || codes != LACUNA_CODES_NONE) all.push_back(inputs);
      }
    }
  }
}

void add_training_inputs(std::vector<Inputs>& all, Inputs inputs) {
  const lacuna_type type = inputs.types.b;
  inputs.format = Format::csr;
  for (const Operation operation : {Operation::multiply, Operation::reduce}) {
    inputs.operation = operation;
    if (operation == Operation::reduce && !is_complex_type(type)) all.push_back(inputs);
    if (element_bytes(type) == 2) all.emplace_back(inputs).types.a = LACUNA_F32;
  }
  if (type == LACUNA_F32 || element_bytes(type) == 2) {
    Inputs optimised = inputs;
    optimised.operation = Operation::multiply;
    optimised.is_optimised = true;
    all.push_back(optimised);
    if (type != LACUNA_F32) all.emplace_back(optimised).types.a = LACUNA_F32;
  }
  inputs.operation = Operation::sddmm;
  for (const auto& [format, block] : {std::pair{Format::csr, 1},
                                      {Format::structured, 1},
                                      {Format::blocked_ell, inputs.b_along_k ? 3 : 16},
                                      {Format::blocked_ell, 32}}) {
    std::tie(inputs.format, inputs.block) = std::tie(format, block);
    all.push_back(inputs);
  }
}

// Inputs that differ only in their layouts and scales stand together.
std::vector<std::vector<Inputs>> kinds_among(const std::vector<Inputs>& accepted) {
  std::map<std::tuple<Operation, lacuna_codes, Format, lacuna_type, lacuna_type>, std::vector<Inputs>> kinds;
  for (const Inputs& one : accepted)
    kinds[{one.operation, one.codes, one.format, one.types.a, one.types.b}].push_back(one);
  std::vector<std::vector<Inputs>> listed;
  listed.reserve(kinds.size());
  for (const auto& [key, kind] : kinds) listed.push_back(kind);
  return listed;
}

struct Recipe {
  Sizes sizes;
  Finish finish;
  Order order;
  std::vector<int64_t> splits;
  std::array<int, 4> group_sizes = {128, 32, 64, 0};
};

Trial trial_in_turn(const std::vector<Inputs>& kind, Recipe recipe, size_t turn) {
  const Inputs& inputs = kind[turn % kind.size()];
  // A tile's N and K are SDDMM's own, where a case's are those of the product whose gradient it is.
  if (inputs.operation == Operation::sddmm) std::swap(recipe.sizes.n, recipe.sizes.k);
  const bool is_wide = recipe.finish == Finish::everything && element_bytes(inputs.types.b) == 2;
  Trial trial = trial_of(inputs, recipe.sizes, recipe.finish, recipe.order, is_wide ? LACUNA_F32 : inputs.types.b);
  Case& product = trial.product;
  product.seed = turn;
  product.index_type = turn % 3 == 2 ? LACUNA_INDEX_I64 : LACUNA_INDEX_I32;
  if (product.format == Format::bitmap) product.sparsity = std::array{0.5, 0.1, 0.9}[turn % 3];
  if (product.is_quantized()) {
    const int group_size = recipe.group_sizes.at(turn % 4);
    product.quantization.group_size = inputs.f32_scales && group_size == 32 ? 64 : group_size;
    product.quantization.zero_points = inputs.codes != LACUNA_CODES_E4M3 && turn % 3 != 0;
  }
  if (product.is_grouped()) product.experts.spare_cols = static_cast<int64_t>(turn % 2);
  if (product.reduce) {
    product.reduce = std::array{LACUNA_REDUCE_MAX, LACUNA_REDUCE_MEAN, LACUNA_REDUCE_MIN}[turn % 3];
    product.winners = product.reduce != LACUNA_REDUCE_MEAN && turn % 4 != 3;
  }
  product.has_values = product.format != Format::csr || turn % 5 != 4;
  trial.splits = recipe.splits;
  return trial;
}

// Whole and cut rows, and then long ones. Parcels.FollowEveryPattern has the patterns that are not uniform.
std::vector<Recipe> recipes_for_parcels() {
  return {{{70, 128, 11}, Finish::plain, Order::row_major, {1}},
          {{21, 256, 90}, Finish::plain, Order::row_major, {1}},
          {{3, 128, 1500}, Finish::plain, Order::row_major, {1}}};
}

// K goes round all stages and ends in the middle of one, and a block meets several tiles.
std::vector<Recipe> recipes_for_hopper(const Sizes& tile) {
  const int64_t m = tile.m + ragged(tile.m);
  const int64_t n = tile.n + ragged(tile.n);
  std::vector<Recipe> recipes{{{m, ragged(tile.n), 2688}, Finish::plain, Order::row_major, {1, 2}},
                              {{ragged(tile.m), n, 2688}, Finish::everything, Order::col_major, {3, 1}},
                              {in_whole_chunks({m, n, 1280}), Finish::bias_gelu, Order::col_major, {1}},
                              {{3, 5, 128, 2}, Finish::scaled_relu, Order::row_major, {1}},
                              {{20 * tile.m + 8, 16 * tile.n + 8, 640}, Finish::plain, Order::col_major, {1}}};
  for (Recipe& recipe : recipes) recipe.group_sizes = {128, 256, 128, 0};
  return recipes;
}

std::vector<Recipe> recipes_for(const std::string& kernel) {
  if (kernel.starts_with("parcels_")) return recipes_for_parcels();
  if (kernel.starts_with("hopper_")) return recipes_for_hopper(tile_of(kernel));
  const Sizes tile = tile_of(kernel);
  const int64_t m = tile.m + ragged(tile.m);
  const int64_t n = tile.n + ragged(tile.n);
  // A long K goes round all of a kernel's stages, and ends inside a segment of a bitmap.
  const bool needs_whole_k = kernel.starts_with("decoding_");
  const int64_t usual_k = kernel.starts_with("sample_") ? (2 * tile.k) + ragged(tile.k) : 531;
  const int64_t long_k = needs_whole_k ? (4 * tile.k) + 320 : usual_k;
  const int64_t short_k = needs_whole_k ? 64 : 7;
  std::vector<Recipe> recipes{{{m, ragged(tile.n), long_k}, Finish::plain, Order::row_major, {1, 2}},
                              {{ragged(tile.m), n, long_k}, Finish::everything, Order::col_major, {3, 1}},
                              {{m, n, short_k + 64}, Finish::bias_gelu, Order::col_major, {1}},
                              {{3, 5, short_k, 2}, Finish::everything, Order::row_major, {1}},
                              {{tile.m, tile.n, 256}, Finish::scaled_relu, Order::col_major, {1}}};
  // Only a row that has thousands of entries is cut.
  if (kernel.starts_with("reduce_")) recipes.push_back({{2, 19, 12'289}, Finish::plain, Order::row_major, {3}});
  return recipes;
}

}  // namespace

std::vector<Inputs> inputs_with_features() {
  std::vector<Inputs> all;
  for (const Storage storage : {Storage::library, Storage::unaligned}) {
    for (const bool b_along_k : {true, false}) {
      for (const lacuna_type type : all_types) {
        if (element_bytes(type) > 1 && type != LACUNA_I32) add_training_inputs(all, {{type, type}, b_along_k, storage});
      }
      for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16, LACUNA_F32}) {
        add_compact_inputs(all, {{type, type}, b_along_k, storage});
        if (type == LACUNA_F32 || !b_along_k || storage != Storage::library) continue;
        add_compact_inputs(all, {.types = {type, type}, .b_along_k = true, .storage = storage, .f32_scales = true});
      }
    }
  }
  return all;
}

// With --small, each kind of input and each recipe is met once.
std::vector<Trial> feature_trials_for(const std::string& kernel, const std::vector<Inputs>& accepted) {
  const std::vector<std::vector<Inputs>> kinds = kinds_among(accepted);
  const std::vector<Recipe> recipes = recipes_for(kernel);
  std::vector<Trial> trials;
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    for (size_t recipe = 0; recipe < recipes.size(); ++recipe) {
      const size_t fewer = std::min(kinds.size(), recipes.size());
      if (settings().small && kind % fewer != recipe % fewer) continue;
      trials.push_back(trial_in_turn(kinds[kind], recipes[recipe], trials.size()));
    }
  }
  return trials;
}

// With --small, each kernel meets one kind of input, which its name chooses.
std::vector<Trial> detour_trials_for(const std::string& kernel, const std::vector<Inputs>& accepted) {
  const std::vector<std::vector<Inputs>> kinds = kinds_among(accepted);
  const Sizes tile = tile_of(kernel);
  const Recipe recipe{
      in_whole_chunks({ragged(tile.m), ragged(tile.n), 128}), Finish::scaled_relu, Order::col_major, {1}};
  const size_t first_turn = std::accumulate(kernel.begin(), kernel.end(), size_t{0});
  std::vector<Trial> trials;
  for (size_t turn = first_turn; trials.size() < std::min(kinds.size(), unless_small(kinds.size(), size_t{1}));
       ++turn) {
    trials.push_back(trial_in_turn(kinds[turn % kinds.size()], recipe, turn));
  }
  return trials;
}

}  // namespace lacuna::clients
