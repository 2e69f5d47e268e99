// Turns a lane's sums into elements of D. Types and steps are run-time branches: what is common is unrolled over the
// lane's run, and the rest is rolled, which keeps every kernel's copy of this small.
#pragma once

#include <array>
#include <type_traits>

#include "arch/device.hpp"
#include "common/activation.hpp"
#include "kernels/shared/output.hpp"

namespace lacuna {

inline constexpr int run_length = 8;

// Where a lane's elements lie in one line of D: in two halves, `jump` apart.
struct Run {
  int64_t item;
  int64_t line;
  int64_t first;
  int spacing;
  int jump;
  int count;  // of those inside D; at least 1

  [[nodiscard]] LACUNA_DEVICE int offset(int i) const { return i % 4 * spacing + i / 4 * jump; }
  // Elements past the edge repeat the first one, so that they may be read.
  [[nodiscard]] LACUNA_DEVICE int readable_offset(int i) const { return i < count ? offset(i) : 0; }
};

// Replaces each value by function(value, index) in a rolled loop. Registers cannot be indexed, so they rotate.
template <class T, int Count, class Function>
LACUNA_DEVICE void transform_rolled(T (&values)[Count], Function function) {
  LACUNA_ROLLED
  for (int i = 0; i < Count; ++i) {
    const T result = function(values[0], i);
    LACUNA_UNROLL
    for (int j = 0; j + 1 < Count; ++j) values[j] = values[j + 1];
    values[Count - 1] = result;
  }
}

template <class T>
LACUNA_DEVICE T element(const View& view, int64_t index) {
  return reinterpret_cast<const T*>(view.data)[index];
}

template <class Real>
LACUNA_DEVICE Real read_element(const View& view, int64_t index) {
  switch (view.type) {
    case LACUNA_F16:
      return arch::from_f16(element<uint16_t>(view, index));
    case LACUNA_BF16:
      return decode_bf16(element<uint16_t>(view, index));
    case LACUNA_F32:
      return element<float>(view, index);
    case LACUNA_F64:
      return static_cast<Real>(element<double>(view, index));
    case LACUNA_I8:
      return element<int8_t>(view, index);
    case LACUNA_I32:
      return static_cast<Real>(element<int32_t>(view, index));
    default:
      return decode(element<uint8_t>(view, index), minifloat_of(view.type));
  }
}

template <class Real, int Count, class Index>
LACUNA_DEVICE void read_elements(const View& view, Real (&values)[Count], Index index) {
  if (Count > 1 && view.type == LACUNA_F32) {
    LACUNA_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = element<float>(view, index(i));
  } else if (Count > 1 && (view.type == LACUNA_F16 || view.type == LACUNA_BF16)) {
    LACUNA_UNROLL
    for (int i = 0; i < Count; ++i) {
      const uint32_t code = element<uint16_t>(view, index(i));
      values[i] = view.type == LACUNA_F16 ? arch::from_f16(code) : decode_bf16(code);
    }
  } else {
    transform_rolled(values, [&](Real, int i) { return read_element<Real>(view, index(i)); });
  }
}

// activate()'s GELU on the hardware's exponential and reciprocal, which are good to about an ulp. Its tanh would be
// twice as fast, but has only 11 bits.
LACUNA_DEVICE float fast_gelu(float x, float factor) {
  constexpr double linear = -1.5957691216057308 * 1.4426950408889634;  // -2 sqrt(2 / pi) log2(e)
  return factor * x * arch::reciprocal(1 + arch::exp2(x * (float{linear} + float{linear * 0.044715} * (x * x))));
}

template <int Count>
LACUNA_DEVICE void activate_run(const Output& output, float (&values)[Count]) {
  if (output.activation == LACUNA_ACTIVATION_RELU) {
    LACUNA_UNROLL
    for (float& value : values) value = activate(LACUNA_ACTIVATION_RELU, value, 0.0F, 0.0F);
  } else if (output.activation == LACUNA_ACTIVATION_GELU_TANH) {
    LACUNA_UNROLL
    for (float& value : values) value = fast_gelu(value, output.p);
  } else {
    transform_rolled(values, [&](float value, int) { return activate(output.activation, value, output.p, output.q); });
  }
}

// For int32. The smooth activations are exact for large x only through their factor, which is 0 or 1 there.
LACUNA_DEVICE void activate_run(const Output& output, double (&values)[1]) {
  const double x = values[0];
  const auto exactly = [&](lacuna_activation activation) {
    return activate(activation, x, output.exact_p, output.exact_q);
  };
  switch (output.activation) {
    case LACUNA_ACTIVATION_RELU:
      values[0] = exactly(LACUNA_ACTIVATION_RELU);
      return;
    case LACUNA_ACTIVATION_CLIPPED_RELU:
      values[0] = exactly(LACUNA_ACTIVATION_CLIPPED_RELU);
      return;
    case LACUNA_ACTIVATION_LEAKY_RELU:
      values[0] = exactly(LACUNA_ACTIVATION_LEAKY_RELU);
      return;
    case LACUNA_ACTIVATION_ABS:
      values[0] = exactly(LACUNA_ACTIVATION_ABS);
      return;
    default:
      break;
  }
  const bool saturates = output.activation == LACUNA_ACTIVATION_SIGMOID || output.activation == LACUNA_ACTIVATION_TANH;
  if (!saturates && x > 32) {
    values[0] = output.activation == LACUNA_ACTIVATION_GELU_TANH ? output.exact_p * x : x;
  } else {
    values[0] = activate(output.activation, static_cast<float>(x), output.p, output.q);
  }
}

template <class Real, int Count>
LACUNA_DEVICE void apply_steps(const Output& output, const Run& run, Real (&values)[Count]) {
  constexpr bool exact = std::is_same_v<Real, double>;
  LACUNA_UNROLL
  for (Real& value : values) value *= exact ? static_cast<Real>(output.exact_alpha) : output.alpha;
  Real beta[Count];
  LACUNA_UNROLL
  for (Real& value : beta) value = exact ? static_cast<Real>(output.exact_beta) : output.beta;

  LACUNA_ROLLED
  for (int s = 0; s < output.steps; ++s) {
    const Step::Role role = output.step[s].role;
    if (role == Step::Role::activation) {
      activate_run(output, values);
      continue;
    }
    Real operand[Count] = {};
    const View& view = output.step[s].view;
    const int64_t first = view.index(run.item, run.line, run.first);
    read_elements(view, operand, [&](int i) { return first + run.readable_offset(i) * view.col_stride; });
    // Under an alpha or a beta of 0, not even a NaN counts.
    if (role == Step::Role::alpha || role == Step::Role::factor) {
      LACUNA_UNROLL
      for (int i = 0; i < Count; ++i)
        values[i] = role == Step::Role::alpha && operand[i] == 0 ? 0 : values[i] * operand[i];
    } else if (role == Step::Role::beta) {
      LACUNA_UNROLL
      for (int i = 0; i < Count; ++i) beta[i] = operand[i];
    } else {
      LACUNA_UNROLL
      for (int i = 0; i < Count; ++i) {
        const Real weight = role == Step::Role::c ? beta[i] : 1;
        values[i] = weight == 0 ? values[i] : values[i] + weight * operand[i];
      }
    }
  }
}

template <class Code, int Count>
LACUNA_DEVICE void write_run(const Output& output, const Run& run, const Words<Count>& packed) {
  constexpr int per_word = 4 / sizeof(Code);
  Code* first = reinterpret_cast<Code*>(output.d.data) + output.d.index(run.item, run.line, run.first);
  if (output.wide && run.count == run_length) {
    if constexpr (Count == 8) {
      const auto halves = bits_as<std::array<Chunk, 2>>(packed);
      arch::store_global(reinterpret_cast<std::byte*>(first), halves[0]);
      arch::store_global(reinterpret_cast<std::byte*>(first + run.jump), halves[1]);
    } else {
      arch::store_global(reinterpret_cast<std::byte*>(first), packed);
    }
    return;
  }
  LACUNA_UNROLL
  for (int i = 0; i < run_length; ++i) {
    const auto code = static_cast<Code>(packed.word[i / per_word] >> (i % per_word * 8 * sizeof(Code)));
    if (i < run.count) first[run.offset(i) * output.d.col_stride] = code;
  }
}

LACUNA_DEVICE void write_bytes(const Output& output, const Run& run, const uint32_t (&codes)[run_length]) {
  Words<2> packed = {};
  LACUNA_UNROLL
  for (int i = 0; i < run_length; ++i) packed.word[i / 4] |= (codes[i] & 0xffU) << (i % 4 * 8);
  write_run<uint8_t>(output, run, packed);
}

// EightBit says whether the inputs have 8 bits, since only then may the output.
template <bool EightBit, class Accumulator>
  requires(sizeof(Accumulator) == 4)
LACUNA_DEVICE void finish_run(const Output& output, const Run& run, Accumulator (&acc)[run_length]) {
  const lacuna_type type = output.d.type;
  Words<run_length> words;
  if (std::is_integral_v<Accumulator> && type == LACUNA_I32) {
    if (output.steps != 0 || output.exact_alpha != 1) {
      transform_rolled(acc, [&](Accumulator sum, int i) {
        double value[1] = {static_cast<double>(sum)};
        apply_steps(output, {run.item, run.line, run.first + run.readable_offset(i), 0, 0, 1}, value);
        return saturate(value[0], INT32_MIN, INT32_MAX);
      });
    }
    words = bits_as<Words<run_length>>(acc);
  } else {
    float values[run_length];
    LACUNA_UNROLL
    for (int i = 0; i < run_length; ++i) values[i] = static_cast<float>(acc[i]);
    apply_steps(output, run, values);
    words = bits_as<Words<run_length>>(values);
  }

  const auto value = [&](int i) { return bits_as<float>(words.word[i]); };
  if (type == LACUNA_F16 || type == LACUNA_BF16) {
    Chunk packed;
    LACUNA_UNROLL
    for (int i = 0; i < 4; ++i) {
      packed.word[i] = type == LACUNA_F16 ? arch::to_f16_pair(value(2 * i), value(2 * i + 1))
                                          : arch::to_bf16_pair(value(2 * i), value(2 * i + 1));
    }
    write_run<uint16_t>(output, run, packed);
  } else if (!EightBit || type == LACUNA_F32 || type == LACUNA_I32) {
    write_run<uint32_t>(output, run, words);
  } else if constexpr (std::is_integral_v<Accumulator>) {
    LACUNA_UNROLL
    for (int i = 0; i < run_length; ++i) words.word[i] = arch::to_i8(value(i));
    write_bytes(output, run, words.word);
  } else {
    const Minifloat format = minifloat_of(type);
    transform_rolled(words.word, [&](uint32_t bits, int) { return encode(bits_as<float>(bits), format); });
    write_bytes(output, run, words.word);
  }
}

}  // namespace lacuna
