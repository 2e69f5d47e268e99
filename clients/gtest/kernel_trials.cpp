#include "kernel_trials.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <sstream>

namespace lacuna::clients {
namespace {

constexpr Sizes tiny{3, 5, 7};
constexpr int64_t stage_k = 64;

int64_t k_step_of(const std::string& kernel) {
  if (kernel.starts_with("hopper_ell_")) return stage_k;
  return kernel.starts_with("paced_") ? 32 : 1;
}

int64_t probe_cols(const Inputs& inputs) { return inputs.is_optimised ? 128 : 8; }

int64_t leading_dimension(int64_t extent, lacuna_type type, Storage storage) {
  const int64_t per_16_bytes = 16 / element_bytes(type);
  return storage == Storage::unaligned ? (extent + 1) | 1 : ((extent / per_16_bytes) + 1) * per_16_bytes;
}

void set_epilogue(Case& product, Finish finish) {
  product.data = finish == Finish::plain ? Data::small_integers : Data::random;
  if (finish == Finish::plain) return;
  const bool is_real = !is_complex_type(product.a_type);
  // int8's sums are brought down to where an activation bends, or to where an integer still shows an error.
  if (product.a_type == LACUNA_I8) product.alpha = is_integer_type(product.d_type) ? 0x1p-10 : 0x1p-14;
  if (finish == Finish::bias_gelu) {
    product.bias = Bias::per_row;
    if (element_bytes(product.d_type) == 2) product.bias_type = product.d_type;
    if (is_real) product.activation = LACUNA_ACTIVATION_GELU_TANH;
    return;
  }
  product.alpha *= 0.75;
  if (finish == Finish::scaled_relu) {
    product.bias = Bias::per_row;
    product.row_scale = true;
    if (is_real) product.activation = LACUNA_ACTIVATION_RELU;
    return;
  }
  product.beta = -1.25;
  product.bias = Bias::per_col;
  product.row_scale = product.col_scale = product.scale_d = true;
  if (product.order == Order::col_major) product.gate = Elementwise::separate;
  product.residual = product.order == Order::col_major ? Elementwise::in_place : Elementwise::separate;
  product.p = 0.5;
  if (is_real) product.activation = LACUNA_ACTIVATION_LEAKY_RELU;  // it hides no element, as ReLU would
}

// The trials of one kernel for one format of A and one layout of B.
class Planner {
 public:
  Planner(const std::string& kernel, std::vector<Inputs> accepted)
      : accepted_(std::move(accepted)),
        tile_(tile_of(kernel)),
        several_tiles_{tile_.m + ragged(tile_.m), tile_.n + ragged(tile_.n),
                       (unless_small(9, 4) * tile_.k) + ragged(tile_.k)},
        one_tile_{ragged(tile_.m), ragged(tile_.n), tile_.k + ragged(tile_.k)},
        k_step_(k_step_of(kernel)),
        costly_(settings().small && tile_.m * tile_.n * tile_.k > 300'000),
        outputs_(output_types(accepted_.front().types.a, accepted_.front().format)) {}

  // A simulator has time for little more: between them these meet every storage, order and epilogue.
  void add_essentials() {
    add(Storage::wrapped, several_tiles_, Finish::plain, Order::row_major, outputs_[0], {1, 2, 3});
    add(Storage::unaligned, several_tiles_, Finish::everything, Order::col_major, widest_output(), {3, 2, 1});
    add(Storage::library, costly_ ? one_tile_ : several_tiles_, Finish::bias_gelu, Order::col_major, outputs_[0], {1});
    add(Storage::unaligned, tiny, Finish::plain, Order::row_major, outputs_[0], {1});
    add(Storage::library, {tiny.m, tiny.n, tiny.k, 2}, Finish::everything, Order::row_major, outputs_.back(), {1});
  }

  // The same for a loop that takes only aligned lines of whole chunks, and K in halves of a stage of 64.
  void add_whole_chunks() {
    const auto [m, n, k, batch] = in_whole_chunks(one_tile_);
    const bool has_any_m = std::ranges::all_of(accepted_, &Inputs::a_along_k);
    const Sizes odd{has_any_m ? 19 : 24, accepted_.front().b_along_k ? 21 : 40, 32, 2};
    add(Storage::wrapped, {tile_.m + 8, n, (3 * tile_.k) + 32}, Finish::plain, Order::row_major, outputs_[0], {1});
    add(Storage::library, {m, tile_.n + 8, 2 * tile_.k}, Finish::scaled_relu, Order::col_major, half_output(), {1});
    add(Storage::library, {tile_.m, tile_.n, 32}, Finish::bias_gelu, Order::row_major, half_output(), {1});
    add(Storage::library, {m, odd.n, tile_.k}, Finish::plain, Order::col_major, outputs_[0], {1});
    add(Storage::library, odd, Finish::everything, Order::row_major, outputs_.back(), {1});
    add(Storage::library, {m, n, 32}, Finish::everything, Order::col_major, widest_output(), {1});
  }

  // A kernel that takes whole rows accepts any number of splits, but cuts only a row that has thousands of entries,
  // and more than one split's share of them.
  void add_long_rows() { add(Storage::library, {2, 19, 12'289}, Finish::plain, Order::row_major, outputs_[0], {3}); }

  void add_other_type_pairs() {
    std::vector<TypePair> done{accepted_.front().types};
    for (const Inputs& inputs : accepted_) {
      if (std::ranges::find(done, inputs.types) != done.end()) continue;
      done.push_back(inputs.types);
      Trial trial = trial_of(inputs, costly_ ? tiny : one_tile_, Finish::plain, Order::row_major,
                             output_types(inputs.types.a)[0]);
      trial.product.data = Data::random;  // small integers would not tell the encodings' ranges apart
      trial.product.alpha = unsaturating_alpha(trial.product);
      trials.push_back(trial);
    }
  }

  void add_combinations() {
    const Sizes chunked = in_whole_chunks(several_tiles_);
    const lacuna_type usual = outputs_[0];
    for (const Order order : {Order::row_major, Order::col_major}) {
      for (const lacuna_type output : outputs_) {
        // The other types meet one order each.
        if (output == usual || (element_bytes(output) == 2) == (order == Order::col_major)) {
          add(Storage::library, chunked, Finish::plain, order, output, {1});
        }
      }
    }
    add(Storage::library, chunked, Finish::bias_gelu, Order::row_major, usual, {1, 2});
    add(Storage::library, chunked, Finish::scaled_relu, Order::col_major, half_output(), {1, 3});
    add(Storage::library, several_tiles_, Finish::everything, Order::row_major, usual, {1, 3});
    add(Storage::unaligned, several_tiles_, Finish::plain, Order::row_major, usual, {1, 2});
    add(Storage::library, tile_, Finish::plain, Order::row_major, usual, {1});
    add(Storage::library, {chunked.m, chunked.n, chunked.k, 3}, Finish::plain, Order::col_major, half_output(), {1, 2});
  }

  // For a kernel that shrinks its tile to the product, ends K with one to three of a stage's four instructions, and
  // adds up to eight splits within a cluster. The longest K goes round all stages, even in two splits.
  void add_clusters() {
    const int64_t step = tile_.k / 4;
    const auto [m, n, k, batch] = in_whole_chunks(several_tiles_);
    const lacuna_type half = half_output();
    add(Storage::library, {m, n, (29 * tile_.k) + step}, Finish::plain, Order::col_major, half, {1, 2, 5, 8});
    add(Storage::library, {tile_.m, tile_.n, 26 * tile_.k}, Finish::plain, Order::row_major, outputs_[0], {1, 2, 7});
    add(Storage::library, {tile_.m, tile_.n, (23 * step) - 3}, Finish::everything, Order::col_major, half, {1, 3, 6});
    add(Storage::library, {m - 3, n - 5, 14 * step, 2}, Finish::scaled_relu, Order::row_major, half, {1, 4});
    // With so many columns, the tiles are as wide as they can be.
    add(Storage::library, {tile_.m, 66 * tile_.n, 10 * tile_.k}, Finish::plain, Order::col_major, half, {2, 1});
  }

  // A persistent block meets several tiles, and carries its pipeline's state from one to the next.
  void add_many_tiles(int64_t compute_units, Order order, lacuna_type d_type) {
    const auto side = static_cast<int64_t>(std::sqrt(3 * compute_units));
    const Sizes sizes{(side * tile_.m) + ragged(tile_.m), (side * tile_.n) + ragged(tile_.n),
                      (2 * tile_.k) + ragged(tile_.k)};
    add(Storage::library, in_whole_chunks(sizes), Finish::plain, order, d_type, {1});
  }

  [[nodiscard]] lacuna_type widest_output() const { return outputs_.size() > 1 ? outputs_[1] : outputs_[0]; }
  [[nodiscard]] lacuna_type half_output() const { return outputs_[0] == LACUNA_I32 ? LACUNA_F16 : outputs_[0]; }

  std::vector<Trial> trials;

 private:
  // With the first pair of types, and with another storage if the kernel does not take this one. The layouts of A and
  // the sizes of its blocks take turns.
  void add(Storage storage, Sizes sizes, Finish finish, Order order, lacuna_type d_type, std::vector<int64_t> splits) {
    sizes.k += (k_step_ - sizes.k % k_step_) % k_step_;
    std::vector<Inputs> found;
    for (const Storage wanted : {storage, accepted_.front().storage}) {
      std::ranges::copy_if(accepted_, std::back_inserter(found), [&](const Inputs& inputs) {
        return inputs.types == accepted_.front().types && inputs.storage == wanted;
      });
      if (!found.empty()) break;
    }
    Trial trial = trial_of(found[trials.size() % found.size()], sizes, finish, order, d_type);
    trial.product.seed = trials.size();
    trial.splits = std::move(splits);
    trial.every_split = !costly_;
    trials.push_back(trial);
  }

  std::vector<Inputs> accepted_;
  Sizes tile_;
  Sizes several_tiles_;
  Sizes one_tile_;
  int64_t k_step_;
  bool costly_;
  std::vector<lacuna_type> outputs_;
};

}  // namespace

Sizes tile_of(const std::string& kernel) {
  std::istringstream words(kernel);
  for (std::string word; std::getline(words, word, '_');) {
    std::istringstream numbers(word);
    Sizes tile{};
    char times = 0;
    if (numbers >> tile.m >> times >> tile.n >> times >> tile.k) return tile;
  }
  if (kernel.starts_with("vector_")) return kernel.ends_with("_row") ? Sizes{2, 40, 64} : Sizes{40, 2, 64};
  return {48, 80, unless_small(128, 32)};
}

Sizes in_whole_chunks(Sizes sizes) {
  sizes.m = std::max<int64_t>(sizes.m / 8, 1) * 8;
  sizes.n = std::max<int64_t>(sizes.n / 8, 1) * 8;
  return sizes;
}

Trial trial_of(const Inputs& inputs, const Sizes& sizes, Finish finish, Order order, lacuna_type d_type) {
  Case product{.m = sizes.m, .n = sizes.n, .k = sizes.k, .order = order};
  product.a_type = inputs.types.a;
  product.b_type = inputs.types.b;
  product.d_type = d_type;
  product.format = inputs.format;
  product.quantization = {.codes = inputs.codes, .f32_scales = inputs.f32_scales};
  if (inputs.operation == Operation::grouped) product.experts.count = 3;
  if (inputs.operation == Operation::reduce) product.reduce = LACUNA_REDUCE_MAX;
  if (inputs.operation == Operation::sddmm) product.task = Task::sddmm;
  product.batch = product.is_grouped() ? 1 : sizes.batch;
  product.trans_b = inputs.b_along_k == (order == Order::row_major);
  if (inputs.format == Format::dense) {
    product.trans_a = inputs.a_along_k != (order == Order::row_major);
    product.lda = leading_dimension(inputs.a_along_k ? sizes.k : sizes.m, product.a_type, inputs.storage);
  }
  product.block = inputs.block;
  product.sparsity = sizes.k > 4 * inputs.block ? 0.4 : 0;  // so that some blocks are left
  product.ldb = leading_dimension(inputs.b_along_k ? sizes.k : sizes.n, product.b_type, inputs.storage);
  product.ldd = leading_dimension(order == Order::row_major ? sizes.n : sizes.m,
                                  product.task == Task::sddmm ? product.b_type : d_type, inputs.storage);
  product.misalignment = inputs.storage == Storage::unaligned ? 1 : 0;
  set_epilogue(product, finish);
  return {.product = product, .storage = inputs.storage, .splits = {1}, .is_optimised = inputs.is_optimised};
}

Trial probe(const Inputs& inputs) {
  // Some kernels take only whole chunks, stages or tiles.
  const Sizes sizes{8, probe_cols(inputs), inputs.codes == LACUNA_CODES_NONE ? stage_k : 2 * stage_k};
  return trial_of(inputs, sizes, Finish::plain, Order::row_major, output_types(inputs.types.b)[0]);
}

Trial split_probe(const Inputs& inputs) {
  Trial trial =
      trial_of(inputs, {8, probe_cols(inputs), 2048}, Finish::plain, Order::row_major, output_types(inputs.types.b)[0]);
  trial.splits = {2};
  return trial;
}

std::vector<Trial> trials_for(const std::string& kernel, const std::vector<Inputs>& accepted, const Device& device) {
  std::vector<Trial> trials;
  std::map<std::pair<Format, bool>, std::vector<Inputs>> groups;
  for (const Inputs& inputs : accepted) groups[{inputs.format, !inputs.b_along_k}].push_back(inputs);
  for (const auto& [key, group] : groups) {
    Planner planner(kernel, group);
    if (kernel.starts_with("paced_")) {
      planner.add_whole_chunks();
    } else {
      planner.add_essentials();
      planner.add_other_type_pairs();
      if (!settings().small) planner.add_combinations();
      if (!settings().small && kernel.starts_with("burst_")) planner.add_clusters();
    }
    if (!settings().small && !device.is_host()) {
      const int64_t units = device.info().compute_units;
      planner.add_many_tiles(units, Order::row_major, planner.half_output());
      if (kernel.starts_with("hopper_")) {  // its other epilogue, which stores f32
        planner.add_many_tiles(units, Order::col_major, planner.widest_output());
      }
    }
    if (kernel.starts_with("rows_") || kernel.starts_with("vector_")) planner.add_long_rows();
    trials.insert(trials.end(), planner.trials.begin(), planner.trials.end());
  }
  return trials;
}

}  // namespace lacuna::clients
