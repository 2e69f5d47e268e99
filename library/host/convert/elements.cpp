#include "host/convert/elements.hpp"

#include "formats/magnitude.hpp"
#include "host/blocks.hpp"

namespace lacuna::host {
namespace {

constexpr Block single{0, 0, 0, 1, 1};

uint64_t magnitude_mask_of(lacuna_type type) {
  if (type == LACUNA_COMPLEX_F32) return 0x7fffffff7fffffff;
  if (!formats::encoding_of(type).has_minus_zero) return 0xff;
  return (uint64_t{1} << (8 * std::min(size_of(type), 8) - 1)) - 1;
}

}  // namespace

Elements::Elements(lacuna_type type)
    : type_(type), bytes_(size_of(type)), magnitude_mask_(magnitude_mask_of(type)), one_(element(1)) {}

std::complex<double> Elements::number(Element value) const {
  alignas(Element) std::byte bytes[sizeof value];
  std::memcpy(bytes, &value, sizeof value);
  std::complex<double> number;
  load_block({.data = bytes, .type = type_}, single, &number, 1);
  return number;
}

double Elements::magnitude(Element value) const {
  // The usual types of weights go first, since a model has billions of them.
  const auto code = static_cast<uint32_t>(value.words[0] & magnitude_mask_);
  if (type_ == LACUNA_F32) return bits_as<float>(code);
  if (type_ == LACUNA_BF16) return decode_bf16(code);
  if (type_ == LACUNA_F16) return decode(code, minifloat_of(LACUNA_F16));
  const std::complex<double> whole = number(value);
  return whole.imag() == 0 ? std::fabs(whole.real()) : formats::modulus(whole.real(), whole.imag());
}

Element Elements::element(std::complex<double> value) const {
  Element rounded;
  alignas(Element) std::byte bytes[sizeof rounded] = {};
  const View view{.data = bytes, .type = type_};
  const std::complex<float> narrow(value);
  const double real = value.real();
  if (type_ == LACUNA_COMPLEX_F64) {
    store_block(view, single, &value, 1);
  } else if (type_ == LACUNA_COMPLEX_F32) {
    store_block(view, single, &narrow, 1);
  } else {
    store_block(view, single, &real, 1);
  }
  std::memcpy(rounded.words, bytes, sizeof bytes);
  return rounded;
}

}  // namespace lacuna::host
