// lacuna::io for C++17: owning types and exceptions over io.h, whose comments say what each call does.
// The conventions are those of lacuna.hpp.
#ifndef LACUNA_IO_HPP
#define LACUNA_IO_HPP

#include <lacuna/io.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <lacuna/lacuna.hpp>
#include <map>
#include <string>
#include <vector>

namespace lacuna {
inline namespace v1 {

// A tensor's name as an argument. Without one, it is a file's only tensor, or an archive's main matrix.
class TensorName {
 public:
  TensorName(const char* name = nullptr) noexcept : name_(name) {}
  TensorName(const std::string& name) noexcept : name_(name.c_str()) {}

  [[nodiscard]] const char* get() const noexcept { return name_; }

 private:
  const char* name_;
};

// Any number of threads may read one. What its infos point to lives as long as it does.
class File : public detail::Owner<lacuna_file_s, lacuna_file_close> {
 public:
  using Owner::Owner;
  File() = default;
  explicit File(const std::filesystem::path& path) : Owner(opened(path)) {}
  File(const std::filesystem::path& path, const lacuna_edge_list& edges) : Owner(opened(path, edges)) {}

  [[nodiscard]] lacuna_file_info info() const {
    return detail::result_of(lacuna_empty_file_info(), lacuna_file_get_info, get());
  }
  [[nodiscard]] std::map<std::string, std::string> metadata() const {
    const lacuna_file_info all = info();
    std::map<std::string, std::string> entries;
    for (size_t i = 0; i < all.metadata_count; ++i) entries.emplace(all.metadata_keys[i], all.metadata_values[i]);
    return entries;
  }
  // In the order of their data.
  [[nodiscard]] std::vector<lacuna_tensor_info> tensors() const {
    std::vector<lacuna_tensor_info> all(info().tensor_count, lacuna_empty_tensor_info());
    for (size_t i = 0; i < all.size(); ++i) check(lacuna_file_get_tensor(get(), i, &all[i]));
    return all;
  }
  [[nodiscard]] lacuna_tensor_info tensor(TensorName name = {}) const {
    return detail::result_of(lacuna_empty_tensor_info(), lacuna_file_find_tensor, get(), name.get());
  }

  // dense has the shape of the shard, which by default is all of the tensor.
  void load_dense(const Handle& handle, TensorName name, const lacuna_dense& dense,
                  const lacuna_shard* shard = nullptr) const {
    check(lacuna_load_dense(handle.get(), get(), name.get(), shard, &dense));
  }
  // By default all of the tensor, in its stored type and format; a dense tensor becomes CSR.
  [[nodiscard]] Sparse load_sparse(const Handle& handle, TensorName name = {}, lacuna_type type = {},
                                   const lacuna_conversion* conversion = nullptr,
                                   const lacuna_shard* shard = nullptr) const {
    return Sparse(detail::result_of<lacuna_sparse>(nullptr, lacuna_load_sparse, handle.get(), get(), name.get(), shard,
                                                   type, conversion));
  }
  // What arrays a bitmap or a quantised tensor needs. Point to your own, and load_compact fills them.
  [[nodiscard]] lacuna_compact compact(TensorName name = {}, lacuna_type type = {},
                                       const lacuna_shard* shard = nullptr) const {
    return detail::result_of(lacuna_empty_compact(), lacuna_file_get_compact, get(), name.get(), shard, type);
  }
  void load_compact(const Handle& handle, TensorName name, const lacuna_compact& arrays,
                    const lacuna_shard* shard = nullptr) const {
    check(lacuna_load_compact(handle.get(), get(), name.get(), shard, &arrays));
  }

 private:
  static lacuna_file opened(const std::filesystem::path& path) {
    lacuna_file file = nullptr;
    check(lacuna_file_open(&file, path.c_str()));
    return file;
  }
  static lacuna_file opened(const std::filesystem::path& path, const lacuna_edge_list& edges) {
    lacuna_file file = nullptr;
    check(lacuna_file_open_edges(&file, path.c_str(), &edges));
    return file;
  }
};

// Nothing appears at the path before commit(), so an exception leaves the path as it was.
class Writer : public detail::Owner<lacuna_writer_s, lacuna_writer_destroy> {
 public:
  using Owner::Owner;
  Writer() = default;
  explicit Writer(const std::filesystem::path& path) : Owner(created(path)) {}

  void add_metadata(const std::string& key, const std::string& value) {
    check(lacuna_writer_add_metadata(get(), key.c_str(), value.c_str()));
  }
  // The tensor's shape flattens to the matrix, and by default is the matrix's own.
  void add(const Handle& handle, TensorName name, const lacuna_dense& dense, const std::vector<int64_t>& shape = {}) {
    check(lacuna_writer_add_dense(handle.get(), get(), name.get(), &dense, shape.size(), extents(shape)));
  }
  void add(const Handle& handle, TensorName name, const Sparse& sparse, const std::vector<int64_t>& shape = {}) {
    check(lacuna_writer_add_sparse(handle.get(), get(), name.get(), sparse.get(), shape.size(), extents(shape)));
  }
  void copy_tensor(const File& file, TensorName name) {
    check(lacuna_writer_copy_tensor(get(), file.get(), name.get()));
  }
  void commit() { check(lacuna_writer_commit(get())); }

 private:
  static lacuna_writer created(const std::filesystem::path& path) {
    lacuna_writer writer = nullptr;
    check(lacuna_writer_create(&writer, path.c_str()));
    return writer;
  }

  static const int64_t* extents(const std::vector<int64_t>& shape) { return shape.empty() ? nullptr : shape.data(); }
};

}  // namespace v1
}  // namespace lacuna

#endif
