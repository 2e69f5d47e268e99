#include "samples.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>

#include "common/enums.hpp"
#include "kernels/expansion.hpp"
#include "select/select.hpp"

namespace lacuna::fit {
namespace {

constexpr int64_t default_workspace_bytes = 32 << 20;
alignas(256) std::byte somewhere;  // the selector looks at addresses, but never behind them

template <class Value>
Value next(std::istream& line) {
  Value value{};
  if (!(line >> value)) throw std::runtime_error("a case has a field that cannot be read");
  return value;
}

template <class Value, size_t Count>
Value next_of(const std::pair<Value, const char*> (&names)[Count], std::istream& line) {
  const auto word = next<std::string>(line);
  for (const auto& [value, name] : names) {
    if (word == name) return value;
  }
  throw std::runtime_error("this release does not know '" + word + "'");
}

DeviceTraits read_device(std::istream& line) {
  const auto architecture = next<std::string>(line);
  const std::optional<Model> model = model_named(architecture);
  if (!model) throw std::runtime_error("this release does not serve " + architecture);
  DeviceTraits device{model->chip, next<int>(line), next<int>(line), next<int64_t>(line), next<double>(line) / 1e6};
  const double memory_ghz = next<double>(line) / 1e6;
  device.memory_gbps = memory_gbps_of(model->target.memory, memory_ghz, next<double>(line));
  return device;
}

// As the API leaves it after its checks.
View read_view(std::istream& line, int64_t rows, int64_t cols, int64_t batch) {
  const lacuna_type type = next_of(type_names, line);
  const bool by_rows = next<bool>(line);
  const auto ld = next<int64_t>(line);
  View view{&somewhere, type, false, by_rows ? ld : 1, by_rows ? 1 : ld, ld * (by_rows ? rows : cols)};
  if (rows == 1) view.row_stride = 0;
  if (cols == 1) view.col_stride = 0;
  if (batch == 1) view.batch_stride = 0;
  return view;
}

// Lacuna aligns the arrays that it makes, and the selector asks no more of their strides.
Arrays read_format(std::istream& line, const AnyProduct& product, const View& dense) {
  constexpr int64_t aligned = 128;
  const auto format = next<std::string>(line);
  const double density = 1 - next<double>(line);
  const auto block = next<int64_t>(line);
  const View values{&somewhere, dense.type, false, aligned, 1, 0};
  if (format == "dense") return dense;
  if (format == "2:4") return Structured{&somewhere, nullptr, dense.type, aligned, 0, aligned, 0};
  if (format == "csr") return Csr{{}, {}, values, std::llround(density * product.m * product.k)};
  if (format == "bitmap") {
    return Compact{.type = dense.type,
                   .is_bitmap = true,
                   .values = values,
                   .pattern = values,
                   .entries = std::llround(density * product.m * product.k)};
  }
  return BlockedEll{{}, values, block, std::llround(density * ceil_div(product.k, block))};
}

void read_codes_and_groups(std::istream& line, AnyProduct& product) {
  const lacuna_codes codes = next_of(codes_names, line);
  const auto group_size = next<uint64_t>(line);
  const bool has_f32_scales = next<bool>(line);
  const auto experts = next<int64_t>(line);
  if (codes == LACUNA_CODES_NONE && experts == 0) return;
  if (const auto* plain = std::get_if<Structured>(&product.a)) product.a = compact_of(*plain, product.k);
  auto& a = std::get<Compact>(product.a);
  a.codes = codes;
  a.scales.type = has_f32_scales ? LACUNA_F32 : a.type;
  if (group_size != 0) a.group_bits = std::countr_zero(group_size);
  if (experts == 0) return;
  product.batch = experts;
  product.call.operation = Operation::multiply_groups;
}

// lacuna-bench gives SDDMM the sizes of the product whose gradient it is.
void read_operation(std::istream& line, AnyProduct& product) {
  Call& call = product.call;
  call.reduce = next_of(reduce_names, line);
  if (call.reduce != LACUNA_REDUCE_SUM) call.operation = Operation::reduce;
  if (next<bool>(line)) call.winners.data = &somewhere;
  if (next<std::string>(line) != "sddmm") return;
  call = {.operation = Operation::sample, .left = product.d};
  call.left.type = product.b.type;
  product.b = transposed(product.b);
  std::swap(product.n, product.k);
}

Shape read_shape(std::istream& line) {
  AnyProduct product{
      next<int64_t>(line), next<int64_t>(line), next<int64_t>(line), next<int64_t>(line), {}, {}, {}, {}};
  product.a = read_format(line, product, read_view(line, product.m, product.k, product.batch));
  product.b = read_view(line, product.k, product.n, product.batch);
  product.d = read_view(line, product.m, product.n, product.batch);
  Epilogue& epilogue = product.epilogue;
  epilogue.alpha = next<bool>(line) ? 2 : 1;
  if (next<bool>(line)) epilogue.c = product.d;
  if (next<bool>(line)) epilogue.bias = {&somewhere, LACUNA_F32, false, 1, 0, 0};
  epilogue.activation = next_of(activation_names, line);
  read_codes_and_groups(line, product);
  read_operation(line, product);
  return shape_of(product, default_workspace_bytes);
}

}  // namespace

double Sample::estimated_us() const {
  const double us = family->estimate_us(candidate).value_or(std::numeric_limits<double>::infinity());
  return expanded != nullptr ? expanded_us(*expanded, candidate.spec.swapped ? candidate.shape.n : candidate.shape.m,
                                           us, candidate.device)
                             : us;
}

Samples::Samples(std::istream& input) {
  for (std::string text; std::getline(input, text);) {
    std::istringstream line(text);
    read_case(line);
  }
}

// Each size has one time, of a kernel that is not named.
Samples::Samples(const std::vector<PublishedTime>& times) {
  static constexpr KernelSpec unnamed;
  static constexpr Family hipsparselt{
      {},
      nullptr,
      nullptr,
      [](const Candidate& best) { return std::optional(hipsparselt_us(best.shape, best.device)); },
      nullptr};
  for (const auto& [device, shape, us, is_held_out] : times) {
    contests.push_back({{all.size()}, is_held_out, true});
    all.push_back({{unnamed, shapes_.emplace_back(shape), 1, devices_.emplace_back(device)}, &hipsparselt, us});
  }
}

void Samples::read_case(std::istream& line) {
  const bool is_held_out = next<bool>(line);
  const DeviceTraits& device = devices_.emplace_back(read_device(line));
  const Shape& shape = shapes_.emplace_back(read_shape(line));
  const std::optional<Panels> panels = panels_of(shape);
  const Shape& plain = panels ? shapes_.emplace_back(panels->plain) : shape;
  const Shape& transposed = shapes_.emplace_back(swapped(plain));
  std::map<std::pair<std::string, int>, int> kernels;
  for (const Choice& choice : candidates(shape, device))
    kernels[{kernel_name(choice.kernel), choice.splits}] = choice.kernel;

  Contest whole{{}, is_held_out, true};
  std::map<size_t, std::vector<size_t>> by_family;
  for (std::string name; line >> name;) {
    const int splits = next<int>(line);
    const auto us = next<double>(line);
    const auto kernel = kernels.find({name, splits});
    if (kernel == kernels.end()) continue;
    const KernelPlace place(kernel->second);
    whole.samples.push_back(all.size());
    by_family[place.family].push_back(all.size());
    const Family* family = families[place.family];
    const Shape& as_plain = place.spec().swapped ? transposed : plain;
    const bool is_expanded = panels && !family->reads_compact(place.spec());
    all.push_back({{place.spec(), family->reads_compact(place.spec()) ? shape : as_plain, splits, device},
                   family,
                   us,
                   is_expanded ? &shape : nullptr});
  }
  if (!whole.samples.empty()) contests.push_back(whole);
  if (by_family.size() < 2) return;
  for (const auto& [family, samples] : by_family) contests.push_back({samples, is_held_out, false});
}

}  // namespace lacuna::fit
