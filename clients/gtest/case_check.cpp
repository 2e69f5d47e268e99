#include "case_check.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "common/conversion.hpp"
#include "common/operands.hpp"
#include "own_stream.hpp"

namespace lacuna::clients {
namespace {

Verdict expect_status(lacuna_status found, lacuna_status expected, const std::string& call) {
  if (found == expected) return {};
  return {call + " gives " + lacuna_status_name(found) + ", but should give " + lacuna_status_name(expected)};
}

lacuna_dense at(lacuna_dense view, const Output& memory) {
  view.data = memory.view().data;
  return view;
}

// No operand but a valid sparse one has memory of its size, since none may be touched.
lacuna_status call_with_invalid_sizes(Device& device, const Case& product, const Output& memory) {
  lacuna_handle handle = device.handle();
  const lacuna_dense a = at(layout_of_a(product), memory);
  const lacuna_dense b = at(layout_of_b(product), memory);
  const lacuna_dense c = at(layout_of_c(product), memory);
  const lacuna_dense d = at(layout_of_d(product), memory);
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.c = &c;
  epilogue.beta = 1;
  if (product.task == Task::prune) return lacuna_2_4_prune(handle, &a, product.prune, &a);
  if (product.task == Task::check) return lacuna_2_4_check(handle, &a, static_cast<int64_t*>(a.data));
  if (product.format == Format::dense) return lacuna_gemm(handle, &a, &b, &d, &epilogue);

  const Matrix valid = has_valid_sizes(a) ? copy_to_device(device, random_a(device, product)) : Matrix{{}, a};
  lacuna_sparse sparse = nullptr;
  const lacuna_status status =
      lacuna_sparse_from_dense(handle, &valid.view, LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP, &sparse);
  const Sparse owner(sparse);
  return status != LACUNA_SUCCESS ? status : lacuna_spmm(handle, sparse, &b, &d, &epilogue);
}

Verdict check_invalid_sizes(Device& device, const Case& product) {
  const Output memory(device, lacuna_per_col(nullptr, LACUNA_F64, 1024));
  const lacuna_status status = call_with_invalid_sizes(device, with_sparse_a(product), memory);
  if (!memory.untouched()) return {"a call with invalid sizes has written to its operands"};
  return expect_status(status, LACUNA_INVALID_SIZE, "a call with invalid sizes");
}

// Each pointer in turn is null, on a small product in the case's types.
Verdict check_bad_arguments(Device& device, const Case& requested) {
  const HostOperands host(device, {.m = 16,
                                   .n = 16,
                                   .k = 16,
                                   .a_type = requested.a_type,
                                   .b_type = requested.b_type,
                                   .d_type = requested.d_type,
                                   .format = requested.format});
  const DeviceOperands operands(device, host);
  lacuna_handle handle = device.handle();
  const lacuna_dense* const a = &operands.pruned_a.view;
  const lacuna_dense* const b = &operands.b.view;
  const lacuna_dense* const d = &operands.d.view();
  const lacuna_dense no_a = layout_of_a(host.product);
  const lacuna_dense no_b = layout_of_b(host.product);
  const lacuna_dense no_d = layout_of_d(host.product);
  lacuna_epilogue without_c = lacuna_default_epilogue();
  without_c.beta = 1;
  lacuna_sparse created = nullptr;

  const auto multiply = [&](lacuna_handle on, bool with_a, const lacuna_dense* right, const lacuna_dense* result,
                            const lacuna_epilogue* epilogue = nullptr) {
    return operands.a ? lacuna_spmm(on, with_a ? operands.a.get() : nullptr, right, result, epilogue)
                      : lacuna_gemm(on, with_a ? a : &no_a, right, result, epilogue);
  };
  const std::vector<std::pair<std::string, lacuna_status>> calls{
      {"a product without a handle", multiply(nullptr, true, b, d)},
      {"a product without A", multiply(handle, false, b, d)},
      {"a product without B", multiply(handle, true, nullptr, d)},
      {"a product without B's data", multiply(handle, true, &no_b, d)},
      {"a product with beta but without C", multiply(handle, true, b, d, &without_c)},
      {"a product without D", multiply(handle, true, b, nullptr)},
      {"a product without D's data", multiply(handle, true, b, &no_d)},
      {"pruning without a handle", lacuna_2_4_prune(nullptr, a, LACUNA_PRUNE_STRIP, a)},
      {"pruning without an input", lacuna_2_4_prune(handle, &no_a, LACUNA_PRUNE_STRIP, a)},
      {"pruning without an output", lacuna_2_4_prune(handle, a, LACUNA_PRUNE_STRIP, &no_a)},
      {"compressing without arrays", lacuna_2_4_compress(handle, a, LACUNA_PRUNE_STRIP, nullptr, nullptr)},
      {"compressing without an input",
       lacuna_sparse_from_dense(handle, &no_a, LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP, &created)}};
  for (const auto& [call, status] : calls) {
    if (Verdict verdict = expect_status(status, LACUNA_INVALID_POINTER, call); !verdict.ok()) return verdict;
  }
  return {operands.d.untouched() ? "" : "a refused call has written to D"};
}

void multiply([[maybe_unused]] const Device& device, const DeviceOperands& operands) {
#ifdef LACUNA_HAS_GRAPHS
  if (operands.product.test.in_graph && has_graphs(device)) {
    device.synchronize();
    const OwnStream stream(device);
    const Graph graph(stream.get(), [&] { check(operands.multiply()); });
    graph.launch();
    device.synchronize();
    return;
  }
#endif
  check(operands.multiply());
}

Verdict check_product(Device& device, const Case& product) {
  const HostOperands host(device, product);
  DeviceOperands operands(device, host);
  multiply(device, operands);
  Verdict verdict = operands.judged_by(expected_result(device, host));
  if (!verdict.ok() || product.test.runs == 1) return verdict;

  const Matrix first = operands.d.download();
  for (int64_t run = 2; run <= product.test.runs; ++run) {
    operands.reset_d(host);
    multiply(device, operands);
    if (std::memcmp(operands.d.download().view.data, first.view.data, span_bytes(first.view)) != 0) {
      return {"run " + std::to_string(run) + " differs from the first"};
    }
  }
  return verdict;
}

Verdict check_valid_case(Device& device, Case product) {
  require_room(device, product);
  if (!product.is_product()) {
    const Conversion conversion(device, product);
    conversion.run();
    return conversion.verify();
  }
  Verdict verdict = check_product(device, product);
  if (!verdict.ok() || !product.test.both_scalar_places) return verdict;
  product.alpha_place = product.beta_place = Scalar::on_device;
  verdict = check_product(device, product);
  return {verdict.ok() ? "" : "with alpha and beta on the device, " + verdict.fault};
}

}  // namespace

bool has_graphs([[maybe_unused]] const Device& device) {
#ifdef LACUNA_HAS_GRAPHS
  return !device.is_host();
#else
  return false;
#endif
}

Verdict check_case(Device& device, const Case& product) {
  try {
    if (product.task == Task::bad_arguments) return check_bad_arguments(device, product);
    return has_valid_sizes(product) ? check_valid_case(device, product) : check_invalid_sizes(device, product);
  } catch (const Error& error) {
    return {std::string(lacuna_status_name(error.status())) + ": " + error.what()};
  }
}

}  // namespace lacuna::clients
