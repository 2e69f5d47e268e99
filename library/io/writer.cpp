// The calls that write a file.
#include <algorithm>
#include <optional>
#include <utility>

#include "common/enums.hpp"
#include "common/structs.hpp"
#include "io/export.hpp"
#include "io/file.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"

using namespace lacuna;
using namespace lacuna::io;

struct lacuna_writer_s {
  std::string path;
  std::unique_ptr<Sink> sink;  // null after a commit, whether or not it succeeded
  int64_t bytes = 0;
};

namespace {

[[noreturn]] void refuse_metadata() { fail(LACUNA_NOT_SUPPORTED, "only .safetensors holds metadata"); }
[[noreturn]] void refuse_second_tensor() { fail(LACUNA_NOT_SUPPORTED, "only .safetensors holds more than one tensor"); }

class LoneTensorSink final : public Sink {
 public:
  using Write = int64_t (*)(const Tensor&, const Descriptor&);

  LoneTensorSink(const std::string& path, Write write) : file_(path), write_(write) {}

  void add_metadata(const std::string& /*key*/, const std::string& /*value*/) override { refuse_metadata(); }

  int64_t add(const Tensor& tensor) override {
    if (bytes_) refuse_second_tensor();
    return bytes_.emplace(write_(tensor, file_));
  }

  void commit() override {
    if (!bytes_) fail(LACUNA_INVALID_VALUE, "it needs a tensor");
    file_.commit(*bytes_);
  }

 private:
  AtomicFile file_;
  Write write_;
  std::optional<int64_t> bytes_;
};

FileKind writable_kind(const std::string& path) {
  const FileKind kind = kind_of(path);
  if (kind != FileKind::safetensors && kind != FileKind::npy && kind != FileKind::matrix_market) {
    bad_file("its name must end in .safetensors, .npy or .mtx");
  }
  return kind;
}

std::unique_ptr<Sink> make_sink(const std::string& path) {
  const FileKind kind = writable_kind(path);
  if (kind == FileKind::safetensors) return make_safetensors_sink(path);
  return std::make_unique<LoneTensorSink>(path, kind == FileKind::npy ? write_npy : write_matrix_market);
}

template <class Body>
lacuna_status with_sink(lacuna_writer writer, const Body& body) {
  return guarded([&] {
    if (!required(writer, "writer").sink) fail(LACUNA_INVALID_VALUE, "writer has ended with its commit");
    within(writer->path, body);
  });
}

// What the caller says of a tensor's shape. Without extents, the tensor has the matrix's.
struct Shaping {
  size_t rank = 0;
  const int64_t* extents = nullptr;
  const int32_t* axes = nullptr;
};

void set_shape(Tensor& tensor, const Shaping& shaping) {
  const auto& [rank, extents, axes] = shaping;
  if (rank > limits::rank) fail(LACUNA_INVALID_SIZE, "rank is ", rank, ", but the limit is ", limits::rank);
  tensor.shape.assign(extents, extents + rank);
  if (axes != nullptr) tensor.axes.assign(axes, axes + rank);
  try {
    check_axes(tensor);
  } catch (const Error& error) {
    fail(LACUNA_INVALID_SIZE, error.what());  // the fault is the caller's, and not a file's
  }
}

void reshape(Tensor& tensor, const Shaping& shaping) {
  const Shape matrix = tensor.shape;
  set_shape(tensor, shaping);
  if (matrix != tensor.batched({tensor.rows(), tensor.cols()})) {
    fail(LACUNA_INVALID_SIZE, "shape is ", shape_text(tensor.shape), ", but must flatten to ", shape_text(matrix));
  }
  if (tensor.format == LACUNA_FORMAT_DENSE) tensor.arrays[0].shape = tensor.shape;
}

template <class Export>
lacuna_status add_matrix(lacuna_handle handle, lacuna_writer writer, const char* name, const Shaping& shaping,
                         const Export& export_matrix) {
  return with_sink(writer, [&] {
    required(handle, "handle");
    const std::string tensor_name = name != nullptr ? name : lone_tensor_name;
    within("tensor " + quote(tensor_name), [&] {
      Exported exported = export_matrix(tensor_name);
      check_axes(exported.tensor);
      if (shaping.extents != nullptr) reshape(exported.tensor, shaping);
      writer->bytes += writer->sink->add(exported.tensor);
    });
  });
}

// Its arrays have no data, and about the shapes and sizes that they will have.
Tensor planned_tensor(const lacuna_tensor_info& info) {
  if (!is_format(info.format)) refuse_enum("format", info.format, "lacuna_format");
  Array array{info.name,
              info.type != lacuna_type{} ? &dtype_of(info.type, "type") : &dtype_named(present(info.dtype, "dtype")),
              {},
              {}};
  array.source.size = std::clamp<int64_t>(info.stored_bytes, 0, limits::extent);
  if (name_in(codes_names, info.codes) == nullptr) refuse_enum("codes", info.codes, "lacuna_codes");
  Quantization quantization;
  if (info.codes != LACUNA_CODES_NONE) {
    quantization = {info.codes, dtype_of(info.type, "type").type, info.group_size, info.zero_points != 0};
  }
  const std::vector arrays(array_suffixes(info.format, quantization).size(), array);
  Tensor tensor = info.format == LACUNA_FORMAT_DENSE ? dense_tensor(array)
                                                     : sparse_tensor(info.name, info.format, {}, arrays, quantization);
  tensor.batch_rank = info.batch_rank;
  tensor.block_size = info.block_size;
  set_shape(tensor, {info.rank, info.rank == 0 ? nullptr : present(info.shape, "shape"), info.axes});
  for (Array& each : tensor.arrays) each.shape = tensor.shape;
  return tensor;
}

Contents planned_contents(const lacuna_file_info& info, const lacuna_tensor_info* tensors) {
  Contents contents;
  for (size_t i = 0; i < info.metadata_count; ++i) {
    add_users_metadata(present(present(info.metadata_keys, "info.metadata_keys")[i], "a key"),
                       present(present(info.metadata_values, "info.metadata_values")[i], "a value"), contents.metadata);
  }
  for (size_t i = 0; i < info.tensor_count; ++i) {
    const size_t offset = i * required(tensors, "tensors").size;
    const lacuna_tensor_info tensor = read_struct(
        reinterpret_cast<const lacuna_tensor_info*>(reinterpret_cast<const std::byte*>(tensors) + offset), "tensors");
    within("tensor " + quote(present(tensor.name, "a name")),
           [&] { contents.tensors.push_back(planned_tensor(tensor)); });
  }
  return contents;
}

void check_contents(FileKind kind, const Contents& contents) {
  if (kind == FileKind::safetensors) return check_safetensors(contents);
  if (!contents.metadata.empty()) refuse_metadata();
  if (contents.tensors.size() > 1) refuse_second_tensor();
  for (const Tensor& tensor : contents.tensors) {
    within("tensor " + quote(tensor.name),
           [&] { kind == FileKind::npy ? check_npy(tensor) : check_matrix_market(tensor); });
  }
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
  return add_matrix(handle, writer, name, {rank, shape},
                    [&](const std::string& as) { return export_dense(handle, as, read_struct(dense, "dense")); });
}

lacuna_status lacuna_writer_add_sparse(lacuna_handle handle, lacuna_writer writer, const char* name,
                                       lacuna_sparse sparse, size_t rank, const int64_t* shape) {
  return add_matrix(handle, writer, name, {rank, shape},
                    [&](const std::string& as) { return export_sparse(handle, as, sparse, false); });
}

lacuna_status lacuna_writer_add_permuted(lacuna_handle handle, lacuna_writer writer, const char* name,
                                         lacuna_sparse sparse, size_t rank, const int64_t* shape, const int32_t* axes,
                                         size_t batch_rank) {
  return add_matrix(handle, writer, name, {rank, shape, axes}, [&](const std::string& as) {
    required(shape, "shape");
    Exported exported = export_sparse(handle, as, sparse, batch_rank != 0);
    if (batch_rank != exported.tensor.batch_rank) {
      fail(LACUNA_INVALID_SIZE, "batch_rank is ", batch_rank, ", but must be 1 for a batch of ",
           exported.tensor.batch_count());
    }
    return exported;
  });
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

lacuna_status lacuna_check_contents(const char* path, const lacuna_file_info* info, const lacuna_tensor_info* tensors) {
  return guarded([&] {
    within(present(path, "path"),
           [&] { check_contents(writable_kind(path), planned_contents(read_struct(info, "info"), tensors)); });
  });
}
