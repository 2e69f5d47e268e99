// Cases drawn from seeds. A failure names its seed, which --seed runs alone.
#include <algorithm>
#include <functional>
#include <numeric>

#include "case_check.hpp"
#include "common/random.hpp"
#include "effort.hpp"
#include "harness.hpp"

namespace lacuna::clients {
namespace {

class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(seed) {}

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_bits(seed_, counter_++) % limit); }
  bool one_in(int64_t times) { return below(times) == 0; }
  template <class Choices>
  auto among(const Choices& choices) {
    return *std::next(choices.begin(), below(std::ssize(choices)));
  }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return among<std::initializer_list<T>>(choices);
  }

  // Of every magnitude, and often a multiple of 8 or 64 or next to one, as the kernels' tiles are.
  int64_t side() {
    const int64_t any = 1 + below(int64_t{2} << below(unless_small(effort().at_length ? 10 : 8, 6)));
    if (one_in(3)) return any;
    const int64_t unit = any > 32 ? among({8, 64}) : 8;
    const int64_t whole = (any + unit - 1) / unit * unit;
    return one_in(4) ? whole + among({-1, 1}) : whole;
  }

 private:
  uint64_t seed_;
  uint64_t counter_ = 0;
};

void draw_format_and_types(Dice& dice, Case& product) {
  product.format = dice.among({Format::structured, Format::csr, Format::blocked_ell, Format::dense});
  product.sparsity = dice.among({0.0, 0.5, 0.5, 0.8, 0.95, 1.0});
  product.block = dice.among({1, 3, 8, 16, 16, 32, 32, 64, 128});
  if (product.format == Format::structured) {
    product.prune = dice.among({LACUNA_PRUNE_NONE, LACUNA_PRUNE_STRIP, LACUNA_PRUNE_TILE});
  }
  product.optimize = product.format != Format::dense && dice.one_in(3);
  do product.a_type = dice.one_in(3) ? dice.among({LACUNA_F16, LACUNA_BF16}) : dice.among(all_types);
  while (product.a_type == LACUNA_I32);
  product.b_type = is_fp8_type(product.a_type) ? dice.among(fp8_types) : product.a_type;
  product.d_type = dice.among(output_types(product.a_type, product.format));
  product.conjugate_a = is_complex_type(product.a_type) && dice.one_in(2);
  product.conjugate_b = is_complex_type(product.a_type) && dice.one_in(2);
  product.data = dice.among({Data::random, Data::small_integers});
}

// Half of them are packed and aligned, as the fastest kernels need.
void draw_layouts(Dice& dice, Case& product) {
  product.order = dice.among({Order::row_major, Order::col_major});
  product.trans_a = dice.one_in(2);
  product.trans_b = dice.one_in(2);
  product.batch = dice.among({1, 1, 1, 2, 3});
  if (dice.one_in(2)) return;
  product.misalignment = dice.among({0, 0, 1, 2, 4, 7});
  const auto pad = [&](auto layout_of, int64_t& inc, int64_t& ld, std::optional<int64_t>& stride, bool is_input) {
    inc = dice.among({1, 1, 1, 1, 2, 3});
    const lacuna_dense tight = layout_of(product);
    ld = std::max(tight.row_stride, tight.col_stride) + dice.among({0, 1, 5, 8, 16});
    stride = is_input && dice.one_in(4) ? 0 : layout_of(product).batch_stride + dice.among({0, 3, 16});
  };
  pad(layout_of_a, product.inc_a, product.lda, product.stride_a, true);
  pad(layout_of_b, product.inc_b, product.ldb, product.stride_b, true);
  pad(layout_of_d, product.inc_d, product.ldd, product.stride_d, false);
}

void draw_epilogue(Dice& dice, Case& product) {
  product.alpha = unsaturating_alpha(product);
  if (dice.one_in(3)) return;
  const bool complex = is_complex_type(product.a_type);
  const auto real_type = [&] { return dice.among({LACUNA_F32, LACUNA_F32, LACUNA_F16, LACUNA_BF16}); };
  product.alpha *= dice.among({1.0, 1.0, -0.75, 0.5, 0.0});
  product.beta = dice.among({0.0, 0.0, 1.0, -0.5});
  product.alpha_imag = complex ? dice.among({0.0, 0.5}) : 0;
  product.beta_imag = complex ? dice.among({0.0, -1.0}) : 0;
  product.alpha_place = dice.among({Scalar::on_host, Scalar::on_host, Scalar::on_device});
  product.beta_place = dice.among({Scalar::on_host, Scalar::on_host, Scalar::on_device, Scalar::per_row});
  product.in_place = product.reads_c() && dice.one_in(2);
  if (!product.in_place && dice.one_in(3)) product.c_placement = Placement{.transposed = dice.one_in(2)};
  if (!product.in_place && dice.one_in(3)) product.c_type = real_type();
  product.bias = dice.among({Bias::none, Bias::none, Bias::per_row, Bias::per_col, Bias::scalar, Bias::full});
  product.bias_type = real_type();
  if (dice.one_in(3)) product.bias_stride = product.m * product.n;
  product.row_scale = dice.one_in(3);
  product.col_scale = dice.one_in(3);
  product.scale_d = dice.one_in(4);
  for (Elementwise* const view : {&product.gate, &product.residual}) {
    if (dice.one_in(4)) *view = dice.among({Elementwise::separate, Elementwise::in_place});
  }
  product.scale_type = real_type();
  if (!complex && dice.one_in(2)) {
    set_activation(product, static_cast<lacuna_activation>(dice.below(LACUNA_ACTIVATION_TANH + 1)));
  }
}

Case draw_case(Dice& dice) {
  Case product{.m = dice.side(), .n = dice.side(), .k = dice.side()};
  product.seed = dice.below(INT64_MAX);
  draw_format_and_types(dice, product);
  draw_layouts(dice, product);
  draw_epilogue(dice, product);
  return product;
}

void draw_compact_form(Dice& dice, Case& product) {
  product.format = dice.among({Format::structured, Format::bitmap});
  const bool is_bitmap = product.format == Format::bitmap;
  const lacuna_codes codes = dice.among(
      {LACUNA_CODES_NONE, LACUNA_CODES_I8, LACUNA_CODES_E4M3, is_bitmap ? LACUNA_CODES_NONE : LACUNA_CODES_I4});
  if (codes != LACUNA_CODES_NONE) {
    product.quantization = {codes, dice.among({0, 32, 64, 128}), codes != LACUNA_CODES_E4M3 && dice.one_in(2),
                            dice.one_in(4)};
  }
  if (is_bitmap && dice.one_in(4)) PeriodicPattern{6, 8}.apply_to(product);
  if (dice.one_in(2)) product.experts = {1 + dice.below(9), dice.among({0, 0, 1, 5})};
}

void draw_training_call(Dice& dice, Case& product) {
  product.format = Format::csr;
  if (dice.one_in(2)) {
    product.task = Task::sddmm;
    product.format = dice.among({Format::csr, Format::blocked_ell, Format::structured});
    product.block = dice.among({1, 3, 16, 32});
    return;
  }
  product.a_type = dice.among({product.b_type, LACUNA_F32});
  product.has_values = !dice.one_in(3);
  if (!dice.one_in(4)) product.reduce = static_cast<lacuna_reduce>(dice.below(LACUNA_REDUCE_MIN + 1));
  product.winners = (product.reduce == LACUNA_REDUCE_MAX || product.reduce == LACUNA_REDUCE_MIN) && dice.one_in(2);
}

// Compact weights, experts and the products of training, in the types that have them.
Case draw_case_with_features(Dice& dice) {
  if (!dice.one_in(3)) return draw_case(dice);
  Case product{.m = dice.side(), .n = dice.side(), .k = dice.side()};
  product.seed = dice.below(INT64_MAX);
  product.a_type = product.b_type = dice.among({LACUNA_F16, LACUNA_BF16, LACUNA_F32});
  product.d_type = dice.among({product.b_type, LACUNA_F32});
  product.sparsity = dice.among({0.0, 0.3, 0.5, 0.8, 0.95, 1.0});
  product.index_type = dice.among({LACUNA_INDEX_I32, LACUNA_INDEX_I64});
  product.data = dice.among({Data::random, Data::small_integers});
  (dice.one_in(2) ? draw_compact_form : draw_training_call)(dice, product);
  draw_layouts(dice, product);
  draw_epilogue(dice, product);
  product.winners &= product.reads_factors();
  if (product.is_grouped()) {
    product.batch = 1;
    product.stride_a.reset();
  }
  return product;
}

lacuna_conversion draw_conversion(Dice& dice, lacuna_type type, bool is_2_4) {
  const bool may_be_bitmap = element_bytes(type) == 2 || type == LACUNA_F32;
  const lacuna_format general = dice.among(
      {LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL, may_be_bitmap ? LACUNA_FORMAT_BITMAP : LACUNA_FORMAT_CSR});
  lacuna_conversion conversion = lacuna_default_conversion(is_2_4 && dice.one_in(3) ? LACUNA_FORMAT_2_4 : general);
  if (conversion.format == LACUNA_FORMAT_2_4) return conversion;
  if (conversion.format == LACUNA_FORMAT_BLOCKED_ELL) conversion.block_size = dice.among({0, 1, 2, 3, 7, 16, 32, 64});
  conversion.offset_type = static_cast<lacuna_index_type>(dice.below(3));
  conversion.index_type = static_cast<lacuna_index_type>(dice.below(3));
  conversion.base = dice.below(2);
  conversion.keep_zeros = dice.below(2);
  return conversion;
}

class Property : public DeviceTest {
 protected:
  void for_each_seed(uint64_t quick, const std::function<void(Dice&)>& test) {
    std::vector<uint64_t> seeds(effort().at_length ? 50 * quick : quick);
    std::iota(seeds.begin(), seeds.end(), 1);
    if (const std::optional<uint64_t> only = effort().seed) seeds = {*only};
    for (const uint64_t seed : share_of(device, seeds)) {
      SCOPED_TRACE(testing::Message() << "--seed " << seed << (effort().at_length ? " --long" : "")
                                      << (settings().small ? " --small" : ""));
      Dice dice(random_bits(seed, 0));
      EXPECT_NO_THROW(test(dice));
      ASSERT_TRUE(succeeds(lacuna_synchronize(handle))) << "the device is lost";
    }
  }
};

TEST_P(Property, AProductIsRightAndRepeatsItsBits) {
  for_each_seed(unless_small(300, 60), [&](Dice& dice) {
    check(lacuna_force_kernel(handle, nullptr));
    const HostOperands host(device, draw_case_with_features(dice));
    const Expected expected = expected_result(device, host);
    DeviceOperands operands(device, host);
    SCOPED_TRACE(describe(host.product));
    const auto bits = [&] {
      operands.reset_d(host);
      check(operands.multiply());
      return download_bytes(operands.d.view().data, span_bytes(operands.d.view()));
    };
    bits();
    ASSERT_TRUE(passes(operands.judged_by(expected))) << "by " << device.last_kernel().name;

    const std::vector<lacuna_kernel> candidates = device.last_candidates();
    if (host.places && host.places->all.empty()) return;
    ASSERT_FALSE(candidates.empty());
    const lacuna_kernel any = dice.among(candidates);
    check(lacuna_force_kernel(handle, &any));
    const std::vector<uint8_t> first = bits();
    ASSERT_TRUE(passes(operands.judged_by(expected))) << "by " << any.name << '/' << any.splits;
    EXPECT_TRUE(bits() == first) << any.name << '/' << any.splits << " gave other bits the second time";
  });
}

TEST_P(Property, AProductIsRightInAGraph) {
  if (!has_graphs(device)) GTEST_SKIP() << "only a real GPU has graphs";
  for_each_seed(unless_small(100, 20), [&](Dice& dice) {
    Case product = draw_case_with_features(dice);
    product.test = {.in_graph = true, .runs = 2};
    EXPECT_TRUE(passes(check_case(device, product))) << describe(product);
  });
}

TEST_P(Property, AMatrixSurvivesAnyChainOfConversions) {
  for_each_seed(unless_small(100, 20), [&](Dice& dice) {
    Case source = draw_case(dice);
    source.n = 1;
    source.ldb = source.ldd = 0;
    source.alpha = 1;
    const HostOperands host(device, source);
    SCOPED_TRACE(describe(source));
    const Matrix dense = copy_to_device(device, host.pruned_a);
    lacuna_conversion conversion = draw_conversion(dice, source.a_type, source.format == Format::structured);
    Sparse sparse = Sparse::from_dense(device, dense.view, conversion);

    lacuna_dense expected = host.pruned_a.view;
    bool is_turned = false;
    for (int64_t steps = 1 + dice.below(4); steps > 0; --steps) {
      if (conversion.format != LACUNA_FORMAT_2_4 && dice.one_in(3)) {
        const int32_t conjugate = dice.below(2);
        lacuna_sparse made = nullptr;
        check(lacuna_sparse_transpose(handle, sparse.get(), conjugate, nullptr, &made));
        sparse = Sparse(made);
        expected = lacuna_transposed(expected);
        expected.conjugate ^= conjugate;
        is_turned = !is_turned;
      } else {
        conversion = draw_conversion(dice, source.a_type, source.format == Format::structured && !is_turned);
        sparse = sparse.converted(device, conversion);
      }
      ASSERT_TRUE(succeeds(lacuna_sparse_validate(handle, sparse.get(), nullptr)));
    }

    Case result{.m = expected.rows, .n = expected.cols, .d_type = expected.type};
    result.k = 1;
    draw_layouts(dice, result);
    result.batch = expected.batch_count;
    const Output back(device, layout_of_d(result), result.misalignment);
    check(lacuna_sparse_to_dense(handle, sparse.get(), &back.view()));
    EXPECT_TRUE(same_values(download(back), values_of(expected)));
  });
}

LACUNA_TEST_ON_EACH_DEVICE(Property);

}  // namespace
}  // namespace lacuna::clients
