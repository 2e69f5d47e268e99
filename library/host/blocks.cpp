#include "host/blocks.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "common/elements.hpp"
#include "host/cpu.hpp"

namespace lacuna::host {
namespace {

using cpu::EightFloats;

// A codec turns an element's stored form into a number and back. One with load8 or store8 has vector forms too.
template <class Number>
struct Plain {
  using Stored = Number;
  static Number read(Stored stored) { return stored; }
  static Stored write(auto value) { return static_cast<Stored>(value); }
};

struct Single : Plain<float> {
  template <class Isa>
  LACUNA_INLINED static void load8(const float* from, EightFloats& to) {
    std::memcpy(&to, from, sizeof to);
  }
  template <class Isa>
  LACUNA_INLINED static void store8(const EightFloats& from, float* to) {
    std::memcpy(to, &from, sizeof from);
  }
};

struct Half {
  using Stored = uint16_t;
  static float read(Stored code) { return decode(code, minifloat_of(LACUNA_F16)); }
  static Stored write(auto value) { return encode(static_cast<float>(value), minifloat_of(LACUNA_F16)); }
  template <class Isa>
  LACUNA_INLINED static void load8(const Stored* from, EightFloats& to) {
    Isa::load_f16(from, to);
  }
  template <class Isa>
  LACUNA_INLINED static void store8(const EightFloats& from, Stored* to) {
    Isa::store_f16(from, to);
  }
};

struct Brain {
  using Stored = uint16_t;
  static float read(Stored code) { return decode_bf16(code); }
  static Stored write(auto value) { return encode_bf16(static_cast<float>(value)); }
  template <class Isa>
  LACUNA_INLINED static void load8(const Stored* from, EightFloats& to) {
    Isa::load_bf16(from, to);
  }
  template <class Isa>
  LACUNA_INLINED static void store8(const EightFloats& from, Stored* to) {
    for (int i = 0; i < 8; ++i) to[i] = encode_bf16(from[i]);
  }
};

template <class Int>
struct Integer {
  using Stored = Int;
  static Int read(Stored stored) { return stored; }
  static Stored write(double value) {
    return saturate(value, std::numeric_limits<Int>::min(), std::numeric_limits<Int>::max());
  }
};

class Fp8 {
 public:
  using Stored = uint8_t;
  explicit Fp8(lacuna_type type)
      : format_(minifloat_of(type)), values_(tables[std::ranges::find(types, type) - types.begin()].data()) {}
  [[nodiscard]] float read(Stored code) const { return values_[code]; }
  [[nodiscard]] Stored write(auto value) const { return encode(static_cast<float>(value), format_); }

 private:
  static constexpr std::array types{LACUNA_F8_E4M3, LACUNA_F8_E5M2, LACUNA_F8_E4M3_FNUZ, LACUNA_F8_E5M2_FNUZ};
  using Tables = std::array<std::array<float, 256>, types.size()>;

  // Made when the library loads: a child that is forked while a local static is being made would wait for it for ever.
  static inline const Tables tables = [] {
    Tables made;
    for (size_t i = 0; i < types.size() * 256; ++i)
      made[i / 256][i % 256] = decode(i % 256, minifloat_of(types[i / 256]));
    return made;
  }();

  Minifloat format_;
  const float* values_;
};

template <class T, class Visit>
void with_codec(lacuna_type type, const Visit& visit) {
  if constexpr (!is_real<T>) {
    if (type == LACUNA_COMPLEX_F32) return visit(Plain<std::complex<float>>());
    if (type == LACUNA_COMPLEX_F64) return visit(Plain<std::complex<double>>());
  }
  if (type == LACUNA_F16) return visit(Half());
  if (type == LACUNA_BF16) return visit(Brain());
  if (type == LACUNA_F32) return visit(Single());
  if (type == LACUNA_F64) return visit(Plain<double>());
  if (type == LACUNA_I8) return visit(Integer<int8_t>());
  if (type == LACUNA_I32) return visit(Integer<int32_t>());
  return visit(Fp8(type));
}

template <class Codec, class T>
constexpr bool has_vector_form =
    cpu::Avx2::compiled && std::is_same_v<T, float> &&
    (std::is_same_v<Codec, Half> || std::is_same_v<Codec, Brain> || std::is_same_v<Codec, Single>);

// The top left part of a block that vectors can move.
struct Corner {
  int rows = 0;
  int cols = 0;
};

Corner vector_corner(const View& view, const Block& block) {
  if (!cpu::Avx2::available()) return {};
  if (view.col_stride == 1) return {block.rows, block.cols / 8 * 8};
  if (view.row_stride == 1) return {block.rows / 8 * 8, block.cols / 8 * 8};
  return {};
}

template <class Isa, class Codec>
LACUNA_INLINED inline void load_corner(const typename Codec::Stored* from, const View view, Corner corner, float* to,
                                       int64_t pitch) {
  EightFloats square[8];
  if (view.col_stride == 1) {
    for (int row = 0; row < corner.rows; ++row, from += view.row_stride, to += pitch) {
#pragma GCC unroll 4
      for (int col = 0; col < corner.cols; col += 8) {
        Codec::template load8<Isa>(from + col, square[0]);
        Single::store8<Isa>(square[0], to + col);
      }
    }
    return;
  }
  for (int col = 0; col < corner.cols; col += 8) {
    for (int row = 0; row < corner.rows; row += 8) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) Codec::template load8<Isa>(from + (col + i) * view.col_stride + row, square[i]);
      Isa::transpose(square);
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) Single::store8<Isa>(square[i], to + (row + i) * pitch + col);
    }
  }
}

template <class Isa, class Codec>
LACUNA_INLINED inline void store_corner(const float* from, int64_t pitch, Corner corner, const View view,
                                        typename Codec::Stored* to) {
  EightFloats square[8];
  if (view.col_stride == 1) {
    for (int row = 0; row < corner.rows; ++row, from += pitch, to += view.row_stride) {
      for (int col = 0; col < corner.cols; col += 8) {
        Single::load8<Isa>(from + col, square[0]);
        Codec::template store8<Isa>(square[0], to + col);
      }
    }
    return;
  }
  for (int col = 0; col < corner.cols; col += 8) {
    for (int row = 0; row < corner.rows; row += 8) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) Single::load8<Isa>(from + (row + i) * pitch + col, square[i]);
      Isa::transpose(square);
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) Codec::template store8<Isa>(square[i], to + (col + i) * view.col_stride + row);
    }
  }
}

// Calls move(row, col) for each element outside the corner, in the order of the view's memory.
template <class Move>
void for_the_rest(const View& view, const Block& block, Corner corner, const Move& move) {
  if (view.row_stride == 1) {
    for (int col = corner.rows == block.rows ? corner.cols : 0; col < block.cols; ++col) {
      for (int row = col < corner.cols ? corner.rows : 0; row < block.rows; ++row) move(row, col);
    }
    return;
  }
  for (int row = corner.cols == block.cols ? corner.rows : 0; row < block.rows; ++row) {
    for (int col = row < corner.rows ? corner.cols : 0; col < block.cols; ++col) move(row, col);
  }
}

template <class T, class Codec>
void load_with(const Codec codec, const View view, const Block block, T* to, int64_t pitch) {
  const auto* from = first_of<typename Codec::Stored>(view, block);
  Corner corner;
  if constexpr (has_vector_form<Codec, T>) {
    corner = vector_corner(view, block);
    if (corner.cols > 0) {
      cpu::Avx2::run([&]() LACUNA_INLINED { load_corner<cpu::Avx2, Codec>(from, view, corner, to, pitch); });
    }
  } else if constexpr (std::is_same_v<typename Codec::Stored, T>) {
    if (view.col_stride == 1 && block.cols >= 4 && !view.conjugate) {
      for (int row = 0; row < block.rows; ++row)
        std::copy_n(from + row * view.row_stride, block.cols, to + row * pitch);
      return;
    }
  }
  for_the_rest(view, block, corner, [&](int row, int col) {
    auto value = static_cast<T>(codec.read(from[view.index(0, row, col)]));
    if constexpr (!is_real<T>) value = view.conjugate ? std::conj(value) : value;
    to[row * pitch + col] = value;
  });
}

template <class T, class Codec>
void store_with(const Codec codec, const View view, const Block block, const T* from, int64_t pitch) {
  auto* to = first_of<typename Codec::Stored>(view, block);
  Corner corner;
  if constexpr (has_vector_form<Codec, T>) {
    corner = vector_corner(view, block);
    if (corner.cols > 0) {
      cpu::Avx2::run([&]() LACUNA_INLINED { store_corner<cpu::Avx2, Codec>(from, pitch, corner, view, to); });
    }
  }
  for_the_rest(view, block, corner,
               [&](int row, int col) { to[view.index(0, row, col)] = codec.write(from[row * pitch + col]); });
}

}  // namespace

Block Tiling::block(int64_t index) const {
  const int64_t row = index % down() * rows;
  const int64_t col = index / down() % across() * cols;
  return {index / down() / across(), row, col, static_cast<int>(std::min<int64_t>(rows, m - row)),
          static_cast<int>(std::min<int64_t>(cols, n - col))};
}

template <class T>
void load_block(const View& view, const Block& block, T* to, int pitch) {
  with_codec<T>(view.type, [&](auto codec) { load_with(codec, view, block, to, pitch); });
}

template <class T>
void store_block(const View& view, const Block& block, const T* from, int pitch) {
  if constexpr (is_real<T>) {
    with_codec<T>(view.type, [&](auto codec) { store_with(codec, view, block, from, pitch); });
  } else {
    store_with(Plain<T>(), view, block, from, pitch);
  }
}

template void load_block(const View&, const Block&, float*, int);
template void load_block(const View&, const Block&, double*, int);
template void load_block(const View&, const Block&, std::complex<float>*, int);
template void load_block(const View&, const Block&, std::complex<double>*, int);
template void store_block(const View&, const Block&, const float*, int);
template void store_block(const View&, const Block&, const double*, int);
template void store_block(const View&, const Block&, const std::complex<float>*, int);
template void store_block(const View&, const Block&, const std::complex<double>*, int);

}  // namespace lacuna::host
