#include "fixture.hpp"

#include <set>
#include <string>
#include <utility>

namespace lacuna::clients {
namespace {

lacuna_dense layout_of(const Sparse& sparse, Order order) {
  const lacuna_sparse_info info = sparse.info();
  return layout_of_d({.m = info.rows, .n = info.cols, .order = order, .d_type = info.type, .batch = info.batch_count});
}

}  // namespace

std::vector<Case> in_every_compact_form(const Case& product, size_t turn) {
  constexpr std::array<std::pair<Format, lacuna_codes>, 6> forms{{{Format::structured, LACUNA_CODES_I4},
                                                                  {Format::structured, LACUNA_CODES_I8},
                                                                  {Format::structured, LACUNA_CODES_E4M3},
                                                                  {Format::bitmap, LACUNA_CODES_NONE},
                                                                  {Format::bitmap, LACUNA_CODES_I8},
                                                                  {Format::bitmap, LACUNA_CODES_E4M3}}};
  std::vector<Case> cases;
  for (const auto& [format, codes] : forms) {
    Case& one = cases.emplace_back(product);
    one.format = format;
    one.seed = ++turn;
    one.a_type = one.b_type = one.d_type = compact_types[turn % 3];
    one.sparsity = std::array{0.5, 0.3, 0.9, 0.7, 0.5}[turn % 5];
    if (turn % 4 == 1) one.index_type = LACUNA_INDEX_I64;
    if (codes == LACUNA_CODES_NONE) continue;
    one.quantization = {.codes = codes,
                        .group_size = std::array{32, 128, 0, 64}[turn % 4],
                        .zero_points = codes != LACUNA_CODES_E4M3 && turn % 5 < 3,
                        .f32_scales = turn % 7 == 3};
  }
  return cases;
}

void CompactTest::on_every_family(const std::function<void()>& multiply_and_check) {
  multiply_and_check();
  const auto kind_of = [](const lacuna_kernel& kernel) {
    const std::string name = kernel.name;
    return std::pair(name.substr(0, name.find('_')), kernel.splits > 1);
  };
  std::set done{kind_of(device.last_kernel())};
  for (const lacuna_kernel& kernel : device.last_candidates()) {
    if (!done.insert(kind_of(kernel)).second) continue;
    SCOPED_TRACE(testing::Message() << kernel.name << '/' << kernel.splits);
    check(lacuna_force_kernel(handle, &kernel));
    multiply_and_check();
  }
  check(lacuna_force_kernel(handle, nullptr));
}

void CompactTest::expect_right_on_every_family(const Case& product) {
  SCOPED_TRACE(describe(product));
  const HostOperands host(device, product);
  const Expected expected = expected_result(device, host);
  DeviceOperands operands(device, host);
  on_every_family([&] {
    operands.reset_d(host);
    ASSERT_TRUE(succeeds(operands.multiply()));
    EXPECT_TRUE(passes(expected.check(operands.d))) << "by " << device.last_kernel().name;
  });
}

Sparse CompactTest::from_values(lacuna_format format, int64_t rows, const Values& values, lacuna_type type) {
  return Sparse::from_dense(device, upload(type, rows, std::ssize(values) / rows, values).view, format);
}

Values CompactTest::decoded(const Sparse& sparse) {
  const Matrix dense = host_matrix(device, layout_of(sparse, Order::row_major));
  decode(copy_to_host(device, sparse.arrays_compact()).arrays, dense.view);
  return values_of(dense.view);
}

Values CompactTest::expanded(const Sparse& sparse, Order order) {
  const Output dense(device, layout_of(sparse, order));
  sparse.to_dense(device, dense.view());
  return download(dense);
}

}  // namespace lacuna::clients
