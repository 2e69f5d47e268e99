// Adds up the entries that a file repeats, in f64, so that the cast rounds each sum once and checks its range.
#pragma once

#include "io/integers.hpp"

namespace lacuna::io {

struct CsrArrays {
  Integers offsets;
  Integers indices;
  Bytes values;
};

// Both return the dtype that the values have afterwards, which is the stored one if the indices ascend.
const Dtype& add_repeats(CsrArrays& csr, const Dtype& stored);
const Dtype& add_repeats(const lacuna_blocked_ell& shape, Integers& indices, Bytes& values, const Dtype& stored);

}  // namespace lacuna::io
