// New values for a pattern that stays.
#include <cstring>

#include "formats/elements.hpp"
#include "host/convert/converter.hpp"

namespace lacuna::host {

void HostConverter::copy_values(const View& from, const int64_t* permutation, const View& to,
                                const Dimensions& extents) {
  const formats::Elements elements(to.type);
  const int bytes = size_of(to.type);
  for (int64_t line = 0; line < extents.batch * extents.rows; ++line) {
    const int64_t first = to.index(line / extents.rows, line % extents.rows, 0);
    if (permutation == nullptr) {
      std::memmove(to.data + first * bytes, from.data + first * bytes, extents.cols * bytes);
      continue;
    }
    for (int64_t place = first; place < first + extents.cols; ++place) {
      elements.store(to, place, elements.load(from, permutation[place]));
    }
  }
}

}  // namespace lacuna::host
