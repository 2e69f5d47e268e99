// Stores a lane's patches for Shape's register_epilogue and an aligned D.
#pragma once

#include "kernels/paced/arguments.hpp"
#include "kernels/paced/sums.hpp"

namespace lacuna::paced {

// A run is a column of a patch if D is Transposed, and else a row.
template <class C, bool Transposed>
class CommonStore {
  using L = Layout<C>;
  using Accumulator = typename Sums<C>::Accumulator;
  static constexpr lacuna_type input_type = types_of(C::operands).b;
  static constexpr int lines = Transposed ? L::across : patch_rows;
  static constexpr int length = Transposed ? patch_rows : L::across;

 public:
  // terms holds the factor of each of the tile's rows, and then the bias of each. The buffer ends with D's last line,
  // so that its range check minds that edge.
  LACUNA_DEVICE CommonStore(const Arguments& arguments, const Work& work, typename L::Lane lane, const std::byte* terms)
      : output_(&arguments.output), lane_(lane), terms_(terms), stride_(arguments.d_stride % longest_stride) {
    const int line = Transposed ? work.tile_col * C::n : work.tile_row * C::m;
    const int first = Transposed ? work.tile_row * C::m : work.tile_col * C::n;
    base_ = output_->d.data + (work.item * output_->d.batch_stride + first) * element_bytes() + int64_t{line} * stride_;
    size_ = std::min(static_cast<int>(output_->lines) - line, +tallest_tile) * stride_;
    line_length_ = static_cast<int>(output_->line_length) - first;
  }

  // Without an activation this is straight code. With one, that would crowd the instruction cache.
  LACUNA_DEVICE void store(const Sums<C>& sums) const {
    if (output_->activation == LACUNA_ACTIVATION_NONE) {
      LACUNA_UNROLL
      for (int band = 0; band < L::bands; ++band) {
        const Terms terms = terms_of(band);
        LACUNA_UNROLL
        for (int line = 0; line < lines; ++line) {
          Accumulator run[run_length];
          sums.template read_run<Transposed>(band * lines + line, run);
          store_run(band, line, run, [&](int kind, int i) { return terms[kind][Transposed ? i : line]; }, [](Pair&) {});
        }
      }
      return;
    }
    LACUNA_ROLLED
    for (unsigned index = 0; index < L::bands * lines; ++index) {
      Accumulator run[run_length];
      sums.template pick_run<Transposed>(index, run);
      const Terms terms = Transposed ? terms_of(index / lines) : terms_of_row(index / lines, index % lines);
      const auto term = [&](int kind, int i) { return terms[kind][Transposed ? i : 0]; };
      if (output_->activation == LACUNA_ACTIVATION_RELU) {
        const auto relu = [](float value) { return activate(LACUNA_ACTIVATION_RELU, value, 0.0F, 0.0F); };
        store_run(index / lines, index % lines, run, term, [&](Pair& pair) { pair = {relu(pair.x), relu(pair.y)}; });
      } else {
        const auto gelu = [p = output_->p](float value) { return fast_gelu(value, p); };
        store_run(index / lines, index % lines, run, term, [&](Pair& pair) { pair = {gelu(pair.x), gelu(pair.y)}; });
      }
    }
  }

 private:
  using Pair = arch::Vector<float, 2>;  // CDNA multiplies and adds two at once
  using Terms = std::array<std::array<float, patch_rows>, 2>;

  [[nodiscard]] LACUNA_DEVICE lacuna_type type() const { return C::b_element == 2 ? input_type : output_->d.type; }
  [[nodiscard]] LACUNA_DEVICE int element_bytes() const {
    return std::is_integral_v<Accumulator> && type() == LACUNA_I32 ? 4 : 2;
  }

  template <class T>
  [[nodiscard]] LACUNA_DEVICE T load_term(int kind, unsigned row) const {
    return arch::load_shared<T>(terms_ + sizeof(float) * (kind * C::m + row));
  }
  [[nodiscard]] LACUNA_DEVICE Terms terms_of(int band) const {
    using Eight = Words<patch_rows>;
    const Eight both[] = {load_term<Eight>(0, lane_.patch_row(band)), load_term<Eight>(1, lane_.patch_row(band))};
    return bits_as<Terms>(both);
  }
  [[nodiscard]] LACUNA_DEVICE Terms terms_of_row(int band, int row) const {
    return {{{load_term<float>(0, lane_.patch_row(band) + row)}, {load_term<float>(1, lane_.patch_row(band) + row)}}};
  }

  template <class Term, class Activate>
  LACUNA_DEVICE void store_run(int band, int line, const Accumulator (&run)[run_length], Term term,
                               Activate activation) const {
    const unsigned first_line = Transposed ? lane_.patch_col() : lane_.patch_row(band);
    const int first = Transposed ? lane_.patch_row(band) : lane_.patch_col();
    const uint32_t offset =
        (first < line_length_ ? first_line * stride_ + first * element_bytes() : outside) + line * stride_;
    const arch::Buffer buffer = arch::make_buffer(base_, size_);
    if (element_bytes() == 4) {
      LACUNA_UNROLL
      for (int i = 0; i < length / 4; ++i) {
        arch::store_buffer(buffer, offset + i * chunk_bytes, 0, arch::slice<Chunk>(bits_as<Words<run_length>>(run), i));
      }
      return;
    }
    Pair values[length / 2];
    LACUNA_UNROLL
    for (int i = 0; i < length; i += 2) {
      const Pair sums{static_cast<float>(run[i]), static_cast<float>(run[i + 1])};
      values[i / 2] = sums * Pair{term(0, i), term(0, i + 1)} + Pair{term(1, i), term(1, i + 1)};
      activation(values[i / 2]);
    }
    Words<length / 2> words;
    if (type() == LACUNA_F16) {
      LACUNA_UNROLL
      for (int i = 0; i < length / 2; ++i) words.word[i] = arch::to_f16_pair(values[i].x, values[i].y);
    } else {
      LACUNA_UNROLL
      for (int i = 0; i < length / 2; ++i) words.word[i] = arch::to_bf16_pair(values[i].x, values[i].y);
    }
    arch::store_buffer(buffer, offset, 0, words);
  }

  const Output* output_;
  typename L::Lane lane_;
  const std::byte* terms_;
  uint32_t stride_;
  std::byte* base_;
  uint32_t size_;
  int line_length_;  // from the tile on
};

}  // namespace lacuna::paced
