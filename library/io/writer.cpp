// The calls that write a file.
#include <optional>
#include <utility>

#include "api/structs.hpp"
#include "io/export.hpp"
#include "io/file.hpp"
#include "io/kind.hpp"
#include "io/limits.hpp"
#include "io/sink.hpp"
#include "io/temporary.hpp"

using namespace lacuna;
using namespace lacuna::io;

struct lacuna_writer_s {
  std::string path;
  std::unique_ptr<Sink> sink;  // null after a commit, whether or not it succeeded
  int64_t bytes = 0;
};

namespace {

class LoneTensorSink final : public Sink {
 public:
  using Write = int64_t (*)(const Tensor&, const Descriptor&);

  LoneTensorSink(const std::string& path, Write write) : file_(path), write_(write) {}

  void add_metadata(const std::string& /*key*/, const std::string& /*value*/) override {
    fail(LACUNA_NOT_SUPPORTED, "only .safetensors holds metadata");
  }

  int64_t add(const Tensor& tensor) override {
    if (bytes_) fail(LACUNA_NOT_SUPPORTED, "only .safetensors holds more than one tensor");
    return bytes_.emplace(write_(tensor, file_));
  }

  void commit() override {
    if (!bytes_) fail(LACUNA_INVALID_VALUE, "it needs a tensor");
    file_.commit(*bytes_);
  }

 private:
  Temporary file_;
  Write write_;
  std::optional<int64_t> bytes_;
};

std::unique_ptr<Sink> make_sink(const std::string& path) {
  const FileKind kind = kind_of(path);
  if (kind == FileKind::safetensors) return make_safetensors_sink(path);
  if (kind == FileKind::npy) return std::make_unique<LoneTensorSink>(path, write_npy);
  if (kind == FileKind::matrix_market) return std::make_unique<LoneTensorSink>(path, write_matrix_market);
  bad_file("its name must end in .safetensors, .npy or .mtx");
}

template <class Body>
lacuna_status with_sink(lacuna_writer writer, const Body& body) {
  return guarded([&] {
    if (!required(writer, "writer").sink) fail(LACUNA_INVALID_VALUE, "writer has ended with its commit");
    within(writer->path, body);
  });
}

void reshape(Tensor& tensor, size_t rank, const int64_t* extents) {
  if (rank > limits::rank) fail(LACUNA_INVALID_SIZE, "rank is ", rank, ", but the limit is ", limits::rank);
  const Shape matrix = std::exchange(tensor.shape, Shape(extents, extents + rank));
  check_shape(tensor.shape);
  if (matrix != Shape{tensor.rows(), tensor.cols()}) {
    fail(LACUNA_INVALID_SIZE, "shape is ", shape_text(tensor.shape), ", but must flatten to ", shape_text(matrix));
  }
  if (tensor.format == LACUNA_FORMAT_DENSE) tensor.arrays[0].shape = tensor.shape;
}

template <class Export>
lacuna_status add_matrix(lacuna_handle handle, lacuna_writer writer, const char* name, size_t rank,
                         const int64_t* shape, const Export& export_matrix) {
  return with_sink(writer, [&] {
    required(handle, "handle");
    const std::string tensor_name = name != nullptr ? name : lone_tensor_name;
    within("tensor " + quote(tensor_name), [&] {
      Exported exported = export_matrix(tensor_name);
      check_shape(exported.tensor.shape);
      if (shape != nullptr) reshape(exported.tensor, rank, shape);
      writer->bytes += writer->sink->add(exported.tensor);
    });
  });
}

}  // namespace

lacuna_status lacuna_writer_create(lacuna_writer* writer, const char* path) {
  return guarded([&] {
    lacuna_writer& created = required(writer, "writer");
    const std::string text = present(path, "path");
    created = within(text, [&] { return new lacuna_writer_s{text, make_sink(text)}; });
  });
}

lacuna_status lacuna_writer_commit(lacuna_writer writer) {
  return with_sink(writer, [&] { std::exchange(writer->sink, nullptr)->commit(); });
}

lacuna_status lacuna_writer_destroy(lacuna_writer writer) {
  delete writer;
  return LACUNA_SUCCESS;
}

lacuna_status lacuna_writer_add_metadata(lacuna_writer writer, const char* key, const char* value) {
  return with_sink(writer, [&] { writer->sink->add_metadata(present(key, "key"), present(value, "value")); });
}

lacuna_status lacuna_writer_add_dense(lacuna_handle handle, lacuna_writer writer, const char* name,
                                      const lacuna_dense* dense, size_t rank, const int64_t* shape) {
  return add_matrix(handle, writer, name, rank, shape,
                    [&](const std::string& as) { return export_dense(handle, as, read_struct(dense, "dense")); });
}

lacuna_status lacuna_writer_add_sparse(lacuna_handle handle, lacuna_writer writer, const char* name,
                                       lacuna_sparse sparse, size_t rank, const int64_t* shape) {
  return add_matrix(handle, writer, name, rank, shape,
                    [&](const std::string& as) { return export_sparse(handle, as, sparse); });
}

lacuna_status lacuna_writer_copy_tensor(lacuna_writer writer, lacuna_file file, const char* name) {
  return with_sink(writer, [&] {
    const Tensor& tensor = required(file, "file").find(name);
    within("tensor " + quote(tensor.name), [&] { writer->bytes += writer->sink->add(tensor); });
  });
}

lacuna_status lacuna_writer_get_bytes(lacuna_writer writer, int64_t* bytes) {
  return guarded([&] { required(bytes, "bytes") = required(writer, "writer").bytes; });
}
