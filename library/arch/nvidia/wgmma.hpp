// Hopper's wgmma: a warpgroup of four waves multiplies 64 rows of A by B, both in shared memory, and goes on
// while that runs. Each wave has 16 of the rows, with mma.sp's layout of sums and of positions.
#pragma once

#include "arch/nvidia/barriers.hpp"
#include "arch/nvidia/matrix.hpp"

// NOLINTBEGIN(bugprone-branch-clone): it does not read assembly
namespace lacuna::arch {

// Names a SharedTile with lines of 64 or 128 bytes, or a row of such panels, to the instruction.
template <int LineBytes>
class MatrixDescriptor {
 public:
  LACUNA_DEVICE explicit MatrixDescriptor(const std::byte* tile, int panel_bytes = chunk_bytes)
      : low_(shared_address(tile) / chunk_bytes % (1 << 14) | panel_bytes / chunk_bytes << 16) {}

  // For the matrix that starts so many chunks further on.
  [[nodiscard]] LACUNA_DEVICE uint64_t at(uint32_t chunks) const {
    constexpr uint64_t swizzle = LineBytes == 128 ? 1 : 2;
    constexpr uint64_t eight_lines = 8 * LineBytes / chunk_bytes;
    return swizzle << 62 | eight_lines << 32 | (low_ + chunks);
  }

 private:
  uint32_t low_;
};

LACUNA_DEVICE void begin_multiplies() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
LACUNA_DEVICE void end_multiplies() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int Groups>
LACUNA_DEVICE void wait_until_multiplying() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Groups) : "memory");
}

// Keeps the compiler from moving a use of these registers past a wait, which it does not know to concern them.
template <int Count>
LACUNA_DEVICE void pin(uint32_t (&registers)[Count]) {
  LACUNA_UNROLL
  for (int i = 0; i < Count; ++i) asm volatile("" : "+r"(registers[i])::"memory");  // NOLINT(modernize-loop-convert)
}

// The same value, by way of a shuffle: not even the assembler moves what depends on that any earlier.
LACUNA_DEVICE float from_here_on(float value) { return __shfl_sync(0xffffffff, value, threadIdx.x % 32); }

template <int Count>
LACUNA_DEVICE void keep_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
LACUNA_DEVICE void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

// The inverse of load_matrices.
template <bool Transposed>
LACUNA_DEVICE void store_matrices(uint32_t chunk, const Chunk& words) {
  const uint32_t (&w)[4] = words.word;
  if constexpr (Transposed) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(chunk), "r"(w[0]),
                 "r"(w[1]), "r"(w[2]), "r"(w[3])
                 : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(chunk), "r"(w[0]), "r"(w[1]),
                 "r"(w[2]), "r"(w[3])
                 : "memory");
  }
}

// A NaN stays one.
LACUNA_DEVICE float larger(float value, float other) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(value) : "f"(other));
  return value;
}

// Of two pairs of f16 or bf16. A NaN stays one.
template <bool IsF16>
LACUNA_DEVICE uint32_t larger_pair(uint32_t pair, uint32_t other) {
  if constexpr (IsF16) {
    asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(other));
  } else {
    asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(pair) : "r"(other));
  }
  return pair;
}

// The instruction names each of its registers, so every width needs its own text.
// clang-format off
#define LACUNA_SUMS_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define LACUNA_SUMS_16 LACUNA_SUMS_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define LACUNA_SUMS_32 LACUNA_SUMS_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define LACUNA_SUMS_48 LACUNA_SUMS_32 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define LACUNA_SUMS_56 LACUNA_SUMS_48 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define LACUNA_SUMS_64 LACUNA_SUMS_56 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define LACUNA_SUMS_96 LACUNA_SUMS_64 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75" \
  ", %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87" \
  ", %88, %89, %90, %91, %92, %93, %94, %95"
#define LACUNA_SUMS_104 LACUNA_SUMS_96 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define LACUNA_SUMS_128 LACUNA_SUMS_104 ", %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115" \
  ", %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define LACUNA_BIND_4(i) "+r"(acc[i]), "+r"(acc[(i) + 1]), "+r"(acc[(i) + 2]), "+r"(acc[(i) + 3])
#define LACUNA_BIND_8(i) LACUNA_BIND_4(i), LACUNA_BIND_4((i) + 4)
#define LACUNA_BIND_16(i) LACUNA_BIND_8(i), LACUNA_BIND_8((i) + 8)
#define LACUNA_BIND_32(i) LACUNA_BIND_16(i), LACUNA_BIND_16((i) + 16)
#define LACUNA_BIND_64(i) LACUNA_BIND_32(i), LACUNA_BIND_32((i) + 32)

#define LACUNA_WGMMA(kind, is_2_4, name, cols, form, inputs, sum_list, a, b, add, ...)                           \
  if constexpr (Cols == (cols) && Kind == Operands::kind && Is24 == (is_2_4))                                      \
    asm volatile("{\n.reg .pred add;\nsetp.ne.b32 add, " add ", 0;\n"                                              \
                 "wgmma.mma_async" name ".sync.aligned.m64n" #cols form " {" sum_list "}, " a ", " b inputs ";\n}" \
                 : __VA_ARGS__                                                                                     \
                 : "l"(a_tile), "l"(b_tile), "r"(bits), "n"(LanePair), "r"(int{adds}), "n"(int{!AAlongK}),         \
                   "n"(int{!BAlongK}));

#define LACUNA_WGMMA_PAIR(kind, sparse_k, dense_k, types, modifiers, cols, sum_list, a, b, positions, pair, ...)   \
  LACUNA_WGMMA(kind, true, ".sp", cols, sparse_k types, ", " positions ", " pair ", add" modifiers,                \
               sum_list, a, b, __VA_ARGS__)                                                                        \
  LACUNA_WGMMA(kind, false, "", cols, dense_k types, ", add" modifiers, sum_list, a, b, __VA_ARGS__)

#define LACUNA_WGMMA_TYPES(along_m, along_n, ...)                                                                  \
  LACUNA_WGMMA_PAIR(f16, "k32", "k16", ".f32.f16.f16", ", 1, 1, " along_m ", " along_n, __VA_ARGS__)               \
  LACUNA_WGMMA_PAIR(bf16, "k32", "k16", ".f32.bf16.bf16", ", 1, 1, " along_m ", " along_n, __VA_ARGS__)            \
  LACUNA_WGMMA_PAIR(i8, "k64", "k32", ".s32.s8.s8", "", __VA_ARGS__)                                               \
  LACUNA_WGMMA_PAIR(e4m3, "k64", "k32", ".f32.e4m3.e4m3", ", 1, 1", __VA_ARGS__)                                   \
  LACUNA_WGMMA_PAIR(e5m2, "k64", "k32", ".f32.e5m2.e5m2", ", 1, 1", __VA_ARGS__)                                   \
  LACUNA_WGMMA_PAIR(e4m3_e5m2, "k64", "k32", ".f32.e4m3.e5m2", ", 1, 1", __VA_ARGS__)                              \
  LACUNA_WGMMA_PAIR(e5m2_e4m3, "k64", "k32", ".f32.e5m2.e4m3", ", 1, 1", __VA_ARGS__)

// The seven numbers are those of the inputs, which follow the sums.
#define LACUNA_WGMMA_WIDTH(cols, sum_list, a, b, positions, pair, add, along_m, along_n, ...)                      \
  LACUNA_WGMMA_TYPES("%" #along_m, "%" #along_n, cols, sum_list, "%" #a, "%" #b, "%" #positions, "%" #pair,        \
                     "%" #add, __VA_ARGS__)

// sums = A B, plus sums if adds. Of a 2:4 A, bits are the positions; for 16-bit types, LanePair says which two of each
// four lanes give them.
template <Operands Kind, bool Is24, int Cols, bool AAlongK, bool BAlongK, int LanePair>
LACUNA_DEVICE void multiply_warpgroup(uint32_t (&acc)[Cols / 2], uint64_t a_tile, uint64_t b_tile, uint32_t bits,
                                      bool adds) {
  static_assert(Cols == 16 || Cols == 32 || Cols == 64 || Cols == 96 || Cols == 112 ||
                Cols == 128 || Cols == 192 || Cols == 208 || Cols == 256);
  LACUNA_WGMMA_WIDTH(16, LACUNA_SUMS_8, 8, 9, 10, 11, 12, 13, 14,
                     LACUNA_BIND_8(0))
  LACUNA_WGMMA_WIDTH(32, LACUNA_SUMS_16, 16, 17, 18, 19, 20, 21, 22,
                     LACUNA_BIND_16(0))
  LACUNA_WGMMA_WIDTH(64, LACUNA_SUMS_32, 32, 33, 34, 35, 36, 37, 38,
                     LACUNA_BIND_32(0))
  LACUNA_WGMMA_WIDTH(96, LACUNA_SUMS_48, 48, 49, 50, 51, 52, 53, 54,
                     LACUNA_BIND_32(0), LACUNA_BIND_16(32))
  LACUNA_WGMMA_WIDTH(112, LACUNA_SUMS_56, 56, 57, 58, 59, 60, 61, 62,
                     LACUNA_BIND_32(0), LACUNA_BIND_16(32), LACUNA_BIND_8(48))
  LACUNA_WGMMA_WIDTH(128, LACUNA_SUMS_64, 64, 65, 66, 67, 68, 69, 70,
                     LACUNA_BIND_64(0))
  LACUNA_WGMMA_WIDTH(192, LACUNA_SUMS_96, 96, 97, 98, 99, 100, 101, 102,
                     LACUNA_BIND_64(0), LACUNA_BIND_32(64))
  LACUNA_WGMMA_WIDTH(208, LACUNA_SUMS_104, 104, 105, 106, 107, 108, 109, 110,
                     LACUNA_BIND_64(0), LACUNA_BIND_32(64), LACUNA_BIND_8(96))
  LACUNA_WGMMA_WIDTH(256, LACUNA_SUMS_128, 128, 129, 130, 131, 132, 133, 134,
                     LACUNA_BIND_64(0), LACUNA_BIND_64(64))
}

#define LACUNA_WGMMA_HELD(is_bf16, types, cols, sum_list, a0, a1, a2, a3, b, positions, pair, ...)                 \
  if constexpr (Cols == (cols) && IsBf16 == (is_bf16))                                                             \
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n" #cols "k32.f32" types " {" sum_list "}, {%" #a0 ", %" #a1  \
                 ", %" #a2 ", %" #a3 "}, %" #b ", %" #positions ", %" #pair ", 1, 1, 1, 0;"                        \
                 : __VA_ARGS__                                                                                     \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b_tile), "r"(bits), "n"(LanePair));

#define LACUNA_WGMMA_HELD_WIDTH(...)                                                                               \
  LACUNA_WGMMA_HELD(false, ".f16.f16", __VA_ARGS__)                                                                \
  LACUNA_WGMMA_HELD(true, ".bf16.bf16", __VA_ARGS__)

// sums += A B, for a 2:4 A of 16 bits that the lanes hold as they would for mma.sp, and a B along K.
template <bool IsBf16, int Cols, int LanePair>
LACUNA_DEVICE void multiply_held(uint32_t (&acc)[Cols / 2], const uint32_t (&a)[4], uint64_t b_tile, uint32_t bits) {
  static_assert(Cols == 16 || Cols == 32 || Cols == 64 || Cols == 128);
  LACUNA_WGMMA_HELD_WIDTH(16, LACUNA_SUMS_8, 8, 9, 10, 11, 12, 13, 14, LACUNA_BIND_8(0))
  LACUNA_WGMMA_HELD_WIDTH(32, LACUNA_SUMS_16, 16, 17, 18, 19, 20, 21, 22, LACUNA_BIND_16(0))
  LACUNA_WGMMA_HELD_WIDTH(64, LACUNA_SUMS_32, 32, 33, 34, 35, 36, 37, 38, LACUNA_BIND_32(0))
  LACUNA_WGMMA_HELD_WIDTH(128, LACUNA_SUMS_64, 64, 65, 66, 67, 68, 69, 70, LACUNA_BIND_64(0))
}
// clang-format on

}  // namespace lacuna::arch
// NOLINTEND(bugprone-branch-clone)
