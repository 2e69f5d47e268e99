// The writer of each kind of file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/descriptor.hpp"
#include "io/tensor.hpp"

namespace lacuna::io {

// A call that fails has added nothing.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  virtual void add_metadata(const std::string& key, const std::string& value) = 0;
  // Returns the bytes that the tensor takes.
  virtual int64_t add(const Tensor& tensor) = 0;
  virtual void commit() = 0;
};

std::unique_ptr<Sink> make_safetensors_sink(const std::string& path);

// For the kinds of file that hold one tensor. Each returns the size of the file.
int64_t write_npy(const Tensor& tensor, const Descriptor& file);
int64_t write_matrix_market(const Tensor& tensor, const Descriptor& file);
// These refuse what the two above would, and read no data.
void check_npy(const Tensor& tensor);
void check_matrix_market(const Tensor& tensor);

}  // namespace lacuna::io
