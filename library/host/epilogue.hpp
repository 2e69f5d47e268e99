#pragma once

#include "common/problem.hpp"
#include "host/blocks.hpp"

namespace lacuna::host {

inline constexpr int widest_block = 512;

// Turns a block of A times B into D's, in place, and stores it.
template <class T>
void finish_block(const Epilogue& epilogue, const View& d, const Block& block, T* sums, int pitch);

}  // namespace lacuna::host
