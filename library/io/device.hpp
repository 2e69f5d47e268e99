// Memory and matrices on a handle's device, through the core's public calls.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/calls.hpp"
#include "io/source.hpp"

namespace lacuna::io {

using Handle = Owner<lacuna_handle_s>;
using Sparse = Owner<lacuna_sparse_s>;
using Memory = std::shared_ptr<void>;  // must not outlive its handle

Handle make_host_handle();
bool is_host(lacuna_handle handle);
Memory allocate(lacuna_handle handle, int64_t bytes);
// On the host the bytes stay where they are.
Memory move_to_device(lacuna_handle handle, std::vector<std::byte> bytes);

Sparse convert(lacuna_handle handle, lacuna_sparse sparse, const lacuna_conversion& conversion);
// The conversion that changes no entry of a matrix of this format.
lacuna_conversion plain_copy(lacuna_format format);

// Runs of bytes on a device, each a pitch after the one before.
struct Lines {
  void* data = nullptr;
  int64_t count = 0;
  int64_t bytes = 0;
  int64_t pitch = 0;
  bool are_columns = false;

  [[nodiscard]] bool is_contiguous() const { return count <= 1 || pitch == bytes; }
};

// Refuses a view that is not one row-major or column-major matrix.
Lines lines_of(const lacuna_dense& dense);
// Without the gaps.
Source device_source(lacuna_handle handle, const Lines& lines);
void copy_to_lines(lacuna_handle handle, std::span<const std::byte> packed, const Lines& lines);

}  // namespace lacuna::io
