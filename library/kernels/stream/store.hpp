// Takes a lane's finished pieces to D.
#pragma once

#include "kernels/shared/recompute.hpp"
#include "kernels/shared/row_terms.hpp"
#include "kernels/stream/pieces.hpp"

namespace lacuna::stream {

// Any epilogue, a piece at a time. Registers cannot be indexed, so the pieces move up.
template <class C>
LACUNA_DEVICE void store_one_by_one(Pieces<C> own, const Arguments& parameter, const Share<C>& share) {
  using Own = Pieces<C>;
  LACUNA_ROLLED
  for (int i = 0; i < Own::count; ++i) {
    const Run run = Own::run_of(arch::fresh_arguments(parameter).inputs, share, i);
    typename Own::Accumulator values[run_length] = {};
    LACUNA_UNROLL
    for (int j = 0; j < Own::width; ++j) values[j] = own.piece[0].value[j];
    LACUNA_UNROLL
    for (int later = 1; later < Own::count; ++later) own.piece[later - 1] = own.piece[later];
    if (run.count <= 0) continue;
    recompute_non_finite(parameter, run, values);
    finish_run<C::b_element == 1>(arch::fresh_arguments(parameter).output, run, values);
  }
}

// The common epilogue, on all pieces at once: D has the inputs' 16 bits, and factors and the bias vary by row at most.
template <class C>
class CommonEpilogue {
  using Own = Pieces<C>;
  static constexpr int width = Own::width;

 public:
  LACUNA_DEVICE static bool takes(const Own& own, const Arguments& arguments) {
    if (!arguments.has_common_epilogue) return false;
    if (!arguments.output.recomputes) return true;
    bool are_finite = true;
    LACUNA_UNROLL
    for (int n = 0; n < Own::count * width; ++n) are_finite &= is_finite(own.piece[n / width].value[n % width]);
    return are_finite;
  }

  LACUNA_DEVICE CommonEpilogue(const Own& own, const Arguments& arguments, const Share<C>& share)
      : arguments_(arguments), share_(share) {
    const Output& output = arguments.output;
    float factor[Own::count];
    float bias[Own::count];
    read_row_terms(output, share.item, [&](int i) { return run_of(i).line; }, factor, bias);
    LACUNA_UNROLL
    for (int n = 0; n < Own::count * width; ++n)
      values_[n] = factor[n / width] * own.piece[n / width].value[n % width] + bias[n / width];
    if (output.activation != LACUNA_ACTIVATION_NONE) activate_run(output, values_);
  }

  LACUNA_DEVICE void store() const {
    if (width > 1 && arguments_.stores_whole_pieces) {
      LACUNA_UNROLL
      for (int i = 0; i < Own::count; ++i) store_whole(i);
    } else {
      LACUNA_UNROLL
      for (int i = 0; i < Own::count; ++i) store_elements(i);
    }
  }

 private:
  [[nodiscard]] LACUNA_DEVICE Run run_of(int i) const { return Own::run_of(arguments_.inputs, share_, i); }

  [[nodiscard]] LACUNA_DEVICE WordsFor<2 * width> packed(int i) const {
    WordsFor<2 * width> words;
    LACUNA_UNROLL
    for (int j = 0; j < width; j += 2) {
      const float low = values_[i * width + j];
      const float high = values_[i * width + (j + 1) % width];
      words.word[j / 2] = C::operands == Operands::bf16 ? arch::to_bf16_pair(low, high) : arch::to_f16_pair(low, high);
    }
    return words;
  }

  LACUNA_DEVICE void store_whole(int i) const {
    const View& d = arguments_.output.d;
    const Run run = run_of(i);
    std::byte* first = d.data + 2 * (d.index(run.item, run.line, 0) + run.first);
    if (run.count > 0) arch::store_global(first, packed(i));
  }

  LACUNA_DEVICE void store_elements(int i) const {
    const View& d = arguments_.output.d;
    const Run run = run_of(i);
    const auto words = packed(i);
    uint16_t* first = reinterpret_cast<uint16_t*>(d.data) + d.index(run.item, run.line, run.first);
    LACUNA_UNROLL
    for (int j = 0; j < width; ++j) {
      if (j < run.count) first[j * d.col_stride] = static_cast<uint16_t>(words.word[j / 2] >> (j % 2 * 16));
    }
  }

  const Arguments& arguments_;
  const Share<C>& share_;
  float values_[Own::count * width];
};

template <class C>
LACUNA_DEVICE void store(const Pieces<C>& own, const Arguments& parameter, const Share<C>& share) {
  if (!Pieces<C>::fall_to(share)) return;
  if constexpr (C::b_element == 2) {
    const Arguments& arguments = arch::fresh_arguments(parameter);
    if (CommonEpilogue<C>::takes(own, arguments)) return CommonEpilogue<C>(own, arguments, share).store();
  }
  store_one_by_one(own, parameter, share);
}

}  // namespace lacuna::stream
