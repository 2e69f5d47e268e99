// One tile of K on its way through registers into shared memory.
#pragma once

#include "arch/positions.hpp"
#include "arch/vector_unit.hpp"
#include "kernels/operands/cursor.hpp"
#include "kernels/tiled/element_copy.hpp"
#include "kernels/tiled/piece_copy.hpp"

namespace lacuna::tiled {

// Eight FP8 codes as bf16, which holds every one of them as a normal number; a chip that flushes subnormals would lose
// some in f16.
LACUNA_DEVICE Chunk widen(const Words<2>& codes, const Minifloat& format) {
  const auto decoded = [&](int i) {
    return bits_as<uint32_t>(decode(codes.word[i / 4] >> (i % 4 * 8) & 0xff, format));
  };
  Chunk chunk;
  LACUNA_UNROLL
  for (int i = 0; i < 4; ++i) chunk.word[i] = arch::permute_bytes(decoded(2 * i), decoded(2 * i + 1), 0x07060302);
  return chunk;
}

// A thread's part of a StageOperand.
template <class C, class Operand, bool = is_full_precision(C::operands)>
class RegisterOperand {
 public:
  LACUNA_DEVICE void fetch_whole(unsigned thread, const Source& source, const Window& window) {
    pieces_.fetch_whole({thread}, source, window);
  }

  LACUNA_DEVICE void fetch(unsigned thread, const Source& source, const Window& window) {
    pieces_.fetch({thread}, source, window);
  }

  LACUNA_DEVICE auto& pieces() { return pieces_; }

  LACUNA_DEVICE void store_to_lds(unsigned thread, const Source& /*source*/, lacuna_type type,
                                  const typename Operand::Tile& tile) const {
    if constexpr (Operand::transposes_on_store) {
      pieces_.store_transposed_to_lds({thread}, tile, converter(type));
    } else {
      pieces_.store_to_lds({thread}, tile, converter(type));
    }
  }

 private:
  LACUNA_DEVICE static auto converter([[maybe_unused]] lacuna_type type) {
    if constexpr (C::operands == Operands::widened) {
      return [format = minifloat_of(type)](const Words<2>& codes) { return widen(codes, format); };
    } else {
      return [](const Chunk& piece) { return piece; };
    }
  }

  Pieces<typename Operand::Map> pieces_;
};

template <class C, class Operand>
class RegisterOperand<C, Operand, true> {
 public:
  LACUNA_DEVICE void fetch_whole(unsigned thread, const Source& source, const Window& window) {
    elements_.fetch_whole(thread, source, window);
  }

  LACUNA_DEVICE void fetch(unsigned thread, const Source& source, const Window& window) {
    elements_.fetch(thread, source, window);
  }

  LACUNA_DEVICE void store_to_lds(unsigned thread, const Source& source, lacuna_type /*type*/,
                                  const typename Operand::Tile& tile) const {
    elements_.store_to_lds(thread, source, tile);
  }

 private:
  RegisterElements<arch::FullPrecision<C::operands>, Operand::lines, Operand::elements, C::threads> elements_;
};

// The next tile of K, held in the block's registers while shared memory holds this one.
template <class C>
class RegisterStage {
 public:
  LACUNA_DEVICE void fetch_whole(unsigned thread, const StagedArguments& arguments, const Cursor<C>& cursor) {
    values_.fetch_whole(thread, arguments.values, cursor.values());
    if constexpr (C::is_2_4) positions_.fetch_whole({thread}, arguments.positions, cursor.positions());
    b_.fetch_whole(thread, arguments.b, cursor.b());
  }

  template <class AnyCursor>
  LACUNA_DEVICE void fetch(unsigned thread, const StagedInputs& arguments, const AnyCursor& cursor) {
    values_.fetch(thread, arguments.values, cursor.values());
    if constexpr (C::is_2_4) positions_.fetch({thread}, arguments.positions, cursor.positions());
    b_.fetch(thread, arguments.b, cursor.b());
  }

  LACUNA_DEVICE void store_to_lds(unsigned thread, const StagedArguments& arguments, const Stage<C>& stage) const {
    values_.store_to_lds(thread, arguments.values, arguments.a_type, stage.values);
    if constexpr (C::is_2_4) {
      positions_.store_to_lds({thread}, stage.positions, [](const auto& piece) { return piece; });
    }
    b_.store_to_lds(thread, arguments.b, arguments.b_type, stage.b);
  }

  // For a loop that finds each piece by itself.
  LACUNA_DEVICE auto& values() { return values_.pieces(); }
  LACUNA_DEVICE auto& b() { return b_.pieces(); }

 private:
  struct NoPositions {};

  RegisterOperand<C, typename Stage<C>::Values> values_;
  std::conditional_t<C::is_2_4, Pieces<typename Stage<C>::PositionsMap, arch::first_two_positions>, NoPositions>
      positions_;
  RegisterOperand<C, typename Stage<C>::B> b_;
};

}  // namespace lacuna::tiled
