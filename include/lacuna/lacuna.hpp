// Lacuna for C++17: owning types and exceptions over lacuna.h, whose comments say what each call does.
//
//   lacuna::Handle handle;                                    // a GPU, or else the host
//   lacuna::DeviceArray<float> w(handle, weights), x(handle, inputs), y(handle, m * n);
//   auto a = lacuna::Sparse::from_dense(handle, w.row_major(m, k), LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP);
//   lacuna::spmm(handle, a, x.row_major(k, n), y.row_major(m, n));
//   std::vector<float> result = y.to_vector();
//
// A failure throws lacuna::Error. Objects can be moved but not copied, and can be destroyed in any order.
// Every other call of the C API takes what get() returns: lacuna::check(lacuna_record_tuning(handle.get())).
#ifndef LACUNA_LACUNA_HPP
#define LACUNA_LACUNA_HPP

#include <lacuna/lacuna.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace lacuna {
// The library has private classes of the same names. This namespace keeps the linker from confusing them with these.
inline namespace v1 {

// ---- Errors and types ----

// what() is the library's message, which names the cause.
class Error : public std::runtime_error {
 public:
  Error(lacuna_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] lacuna_status status() const noexcept { return status_; }

 private:
  lacuna_status status_;
};

// Throws if a call of the C API has failed.
inline void check(lacuna_status status) {
  if (status != LACUNA_SUCCESS) throw Error(status, lacuna_last_error());
}

// The lacuna_type of a C++ type, or 0. A program may add its own types:
//   template <> inline constexpr lacuna_type lacuna::type_of<__half> = LACUNA_F16;
template <class Element>
inline constexpr lacuna_type type_of{};
template <>
inline constexpr lacuna_type type_of<float> = LACUNA_F32;
template <>
inline constexpr lacuna_type type_of<double> = LACUNA_F64;
template <>
inline constexpr lacuna_type type_of<int8_t> = LACUNA_I8;
template <>
inline constexpr lacuna_type type_of<int32_t> = LACUNA_I32;
template <>
inline constexpr lacuna_type type_of<std::complex<float>> = LACUNA_COMPLEX_F32;
template <>
inline constexpr lacuna_type type_of<std::complex<double>> = LACUNA_COMPLEX_F64;

namespace detail {

// Owns an object of the C API. It is empty at first, and after a move; the library then refuses it as a null pointer.
template <class Object, lacuna_status (*destroy)(Object*)>
class Owner {
 public:
  Owner() = default;
  // Takes over an object that a call of the C API has made.
  explicit Owner(Object* object) noexcept : object_(object) {}

  [[nodiscard]] Object* get() const noexcept { return object_.get(); }
  // Hands the object to the caller, who then destroys it.
  [[nodiscard]] Object* release() noexcept { return object_.release(); }
  explicit operator bool() const noexcept { return object_ != nullptr; }

 private:
  struct Destroy {
    void operator()(Object* object) const noexcept { destroy(object); }
  };
  std::unique_ptr<Object, Destroy> object_;
};

// Makes a call whose last argument is its result, which begins as the given value.
template <class Result, class Call, class... Arguments>
Result result_of(Result result, Call call, Arguments... arguments) {
  check(call(arguments..., &result));
  return result;
}

}  // namespace detail

// ---- Handles: one device and one stream ----

[[nodiscard]] inline int gpu_count() { return detail::result_of(0, lacuna_gpu_count); }

class Handle {
 public:
  // device is a GPU's ordinal, LACUNA_DEVICE_HOST or LACUNA_DEVICE_DEFAULT.
  Handle() : Handle(LACUNA_DEVICE_DEFAULT) {}
  explicit Handle(int device, const lacuna_options& options = lacuna_default_options()) {
    lacuna_handle created = nullptr;
    check(lacuna_create_with_options(&created, device, &options));
    handle_.reset(created, lacuna_destroy);
  }
  Handle(Handle&&) noexcept = default;
  Handle& operator=(Handle&&) noexcept = default;

  [[nodiscard]] lacuna_handle get() const noexcept { return handle_.get(); }
  [[nodiscard]] lacuna_device_info device_info() const {
    return detail::result_of(lacuna_empty_device_info(), lacuna_get_device_info, get());
  }

  // A hipStream_t or cudaStream_t.
  void set_stream(void* stream) const { check(lacuna_set_stream(get(), stream)); }
  [[nodiscard]] void* stream() const { return detail::result_of<void*>(nullptr, lacuna_get_stream, get()); }
  void synchronize() const { check(lacuna_synchronize(get())); }
  // In any direction, after the work on the stream. It has ended when it returns.
  void copy(void* to, const void* from, size_t bytes) const { check(lacuna_copy(get(), to, from, bytes)); }

  [[nodiscard]] lacuna_kernel last_kernel() const {
    return detail::result_of(lacuna_empty_kernel(), lacuna_last_kernel, get());
  }
  [[nodiscard]] std::vector<lacuna_kernel> last_candidates() const { return listed_by(lacuna_last_candidates); }
  [[nodiscard]] std::vector<lacuna_kernel> list_kernels() const { return listed_by(lacuna_list_kernels); }

 private:
  template <class Element>
  friend class DeviceArray;

  [[nodiscard]] std::vector<lacuna_kernel> listed_by(decltype(&lacuna_list_kernels) list) const {
    std::vector<lacuna_kernel> kernels;
    // The list may grow between two calls, if another thread multiplies.
    for (;;) {
      const size_t capacity = kernels.size();
      kernels.resize(detail::result_of(size_t{0}, list, get(), kernels.data(), capacity), lacuna_empty_kernel());
      if (kernels.size() <= capacity) return kernels;
    }
  }

  std::shared_ptr<lacuna_handle_s> handle_;  // shared with its arrays, which need it to free their memory
};

// ---- Memory on a handle's device, for programs that use no GPU runtime themselves ----

template <class Element>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<Element>, "elements are copied to the device as bytes");

 public:
  DeviceArray() = default;
  // The elements are not initialised.
  DeviceArray(const Handle& handle, size_t size) {
    if (size > std::numeric_limits<size_t>::max() / sizeof(Element)) {
      throw Error(LACUNA_INVALID_SIZE, "an array of " + std::to_string(size) + " elements is too large");
    }
    void* memory = detail::result_of<void*>(nullptr, lacuna_allocate, handle.get(), size * sizeof(Element));
    elements_ = {static_cast<Element*>(memory), Free{handle.handle_, size}};
  }
  // A copy of the host's elements.
  DeviceArray(const Handle& handle, const Element* elements, size_t size) : DeviceArray(handle, size) {
    handle.copy(data(), elements, size * sizeof(Element));
  }
  DeviceArray(const Handle& handle, const std::vector<Element>& elements)
      : DeviceArray(handle, elements.data(), elements.size()) {}

  // An address on the device.
  [[nodiscard]] Element* data() const noexcept { return elements_.get(); }
  [[nodiscard]] size_t size() const noexcept { return elements_ ? elements_.get_deleter().size : 0; }

  // Both wait for the work on the handle's stream. assign takes exactly size() elements.
  void assign(const std::vector<Element>& elements) {
    if (elements.size() != size()) refuse(std::to_string(elements.size()) + " elements");
    copy(data(), elements.data());
  }
  [[nodiscard]] std::vector<Element> to_vector() const {
    std::vector<Element> elements(size());
    copy(elements.data(), data());
    return elements;
  }

  // Views of the first rows * cols elements, which must exist. Name the type where Element only holds its bits, as
  // uint16_t does for LACUNA_F16. A view is valid as long as the array is.
  [[nodiscard]] lacuna_dense row_major(int64_t rows, int64_t cols, lacuna_type type = own_type()) const {
    return checked(lacuna_row_major(data(), type, rows, cols, cols));
  }
  [[nodiscard]] lacuna_dense col_major(int64_t rows, int64_t cols, lacuna_type type = own_type()) const {
    return checked(lacuna_col_major(data(), type, rows, cols, rows));
  }

 private:
  struct Free {
    void operator()(Element* memory) const noexcept { lacuna_free(handle.get(), memory); }

    std::shared_ptr<lacuna_handle_s> handle;
    size_t size;
  };

  static constexpr lacuna_type own_type() {
    static_assert(type_of<Element> != lacuna_type{}, "name the view's type, or specialise lacuna::type_of");
    return type_of<Element>;
  }

  [[noreturn]] void refuse(const std::string& what) const {
    throw Error(LACUNA_INVALID_SIZE, "an array of " + std::to_string(size()) + " elements cannot take " + what);
  }

  void copy(Element* to, const Element* from) const {
    if (size() > 0) check(lacuna_copy(elements_.get_deleter().handle.get(), to, from, size() * sizeof(Element)));
  }

  [[nodiscard]] lacuna_dense checked(const lacuna_dense& view) const {
    if (lacuna_type_size(view.type) != sizeof(Element)) {
      throw Error(LACUNA_INVALID_VALUE,
                  "the view's type must have the size of an element, " + std::to_string(sizeof(Element)) + " bytes");
    }
    if (view.rows < 0 || view.cols < 0 || (view.cols > 0 && view.rows > static_cast<int64_t>(size()) / view.cols)) {
      refuse("a view of " + std::to_string(view.rows) + " x " + std::to_string(view.cols));
    }
    return view;
  }

  std::unique_ptr<Element, Free> elements_{nullptr, Free{nullptr, 0}};
};

// ---- Sparse matrices: read by any number of handles of their device ----

class Sparse : public detail::Owner<lacuna_sparse_s, lacuna_sparse_destroy> {
 public:
  using Owner::Owner;

  // These copy their input.
  [[nodiscard]] static Sparse from_dense(const Handle& handle, const lacuna_dense& dense, lacuna_format format,
                                         lacuna_prune prune = LACUNA_PRUNE_NONE) {
    return made_by(lacuna_sparse_from_dense, handle.get(), &dense, format, prune);
  }
  [[nodiscard]] static Sparse from_dense(const Handle& handle, const lacuna_dense& dense,
                                         const lacuna_conversion& conversion) {
    return made_by(lacuna_sparse_convert_dense, handle.get(), &dense, &conversion);
  }
  [[nodiscard]] static Sparse from_coo(const Handle& handle, const lacuna_coo& arrays) {
    return made_by(lacuna_sparse_from_coo, handle.get(), &arrays, nullptr);
  }

  // These copy nothing: products read the caller's arrays as they are then.
  [[nodiscard]] static Sparse wrap(const Handle& handle, const lacuna_2_4& arrays) {
    return made_by(lacuna_sparse_wrap_2_4, handle.get(), &arrays);
  }
  [[nodiscard]] static Sparse wrap(const Handle& handle, const lacuna_csr& arrays) {
    return made_by(lacuna_sparse_wrap_csr, handle.get(), &arrays);
  }
  [[nodiscard]] static Sparse wrap(const Handle& handle, const lacuna_blocked_ell& arrays) {
    return made_by(lacuna_sparse_wrap_blocked_ell, handle.get(), &arrays);
  }
  [[nodiscard]] static Sparse wrap(const Handle& handle, const lacuna_compact& arrays) {
    return made_by(lacuna_sparse_wrap_compact, handle.get(), &arrays);
  }

  [[nodiscard]] lacuna_sparse_info info() const {
    return detail::result_of(lacuna_empty_sparse_info(), lacuna_sparse_get_info, get());
  }
  [[nodiscard]] lacuna_route_info route() const {
    return detail::result_of(lacuna_empty_route_info(), lacuna_sparse_get_route, get());
  }
  // The arrays of a matrix of that format, valid as long as it is.
  [[nodiscard]] lacuna_2_4 arrays_2_4() const {
    return detail::result_of(lacuna_empty_2_4(), lacuna_sparse_get_2_4, get());
  }
  [[nodiscard]] lacuna_csr arrays_csr() const {
    return detail::result_of(lacuna_empty_csr(), lacuna_sparse_get_csr, get());
  }
  [[nodiscard]] lacuna_blocked_ell arrays_blocked_ell() const {
    return detail::result_of(lacuna_empty_blocked_ell(), lacuna_sparse_get_blocked_ell, get());
  }
  [[nodiscard]] lacuna_compact arrays_compact() const {
    return detail::result_of(lacuna_empty_compact(), lacuna_sparse_get_compact, get());
  }

  [[nodiscard]] Sparse quantized(const Handle& handle, const lacuna_quantization& quantization) const {
    return made_by(lacuna_sparse_quantize, handle.get(), get(), &quantization);
  }
  [[nodiscard]] Sparse converted(const Handle& handle, const lacuna_conversion& conversion) const {
    return made_by(lacuna_sparse_convert, handle.get(), get(), &conversion);
  }
  [[nodiscard]] Sparse transposed(const Handle& handle) const {
    return made_by(lacuna_sparse_transpose, handle.get(), get(), 0, nullptr);
  }
  void to_dense(const Handle& handle, const lacuna_dense& dense) const {
    check(lacuna_sparse_to_dense(handle.get(), get(), &dense));
  }
  void validate(const Handle& handle) const { check(lacuna_sparse_validate(handle.get(), get(), nullptr)); }

  // These write to the matrix, so no other call may use it meanwhile.
  void optimize(const Handle& handle, const lacuna_optimization& optimization = lacuna_default_optimization()) {
    check(lacuna_sparse_optimize(handle.get(), get(), &optimization));
  }
  void update(const Handle& handle, const void* values) { check(lacuna_sparse_update(handle.get(), get(), values)); }

 private:
  template <class Call, class... Arguments>
  static Sparse made_by(Call call, Arguments... arguments) {
    return Sparse(detail::result_of<lacuna_sparse>(nullptr, call, arguments...));
  }
};

// ---- Products: D = epilogue(A * B), on the handle's stream ----

inline void spmm(const Handle& handle, const Sparse& a, const lacuna_dense& b, const lacuna_dense& d,
                 const lacuna_epilogue& epilogue = lacuna_default_epilogue()) {
  check(lacuna_spmm(handle.get(), a.get(), &b, &d, &epilogue));
}

inline void gemm(const Handle& handle, const lacuna_dense& a, const lacuna_dense& b, const lacuna_dense& d,
                 const lacuna_epilogue& epilogue = lacuna_default_epilogue()) {
  check(lacuna_gemm(handle.get(), &a, &b, &d, &epilogue));
}

// ends is device memory.
template <class End>
void spmm_grouped(const Handle& handle, const Sparse& a, const End* ends, const lacuna_dense& b, const lacuna_dense& d,
                  const lacuna_epilogue& epilogue = lacuna_default_epilogue()) {
  static_assert(std::is_same_v<End, int32_t> || std::is_same_v<End, int64_t>);
  const lacuna_index_type type = sizeof(End) == sizeof(int32_t) ? LACUNA_INDEX_I32 : LACUNA_INDEX_I64;
  check(lacuna_spmm_grouped(handle.get(), a.get(), ends, type, &b, &d, &epilogue));
}

inline void spmm_reduce(const Handle& handle, const Sparse& a, const lacuna_dense& b, const lacuna_dense& d,
                        const lacuna_reduction& reduction,
                        const lacuna_epilogue& epilogue = lacuna_default_epilogue()) {
  check(lacuna_spmm_reduce(handle.get(), a.get(), &b, &d, &reduction, &epilogue));
}

inline void sddmm(const Handle& handle, const lacuna_dense& a, const lacuna_dense& b, const Sparse& pattern,
                  const lacuna_dense& values, const lacuna_epilogue& epilogue = lacuna_default_epilogue()) {
  check(lacuna_sddmm(handle.get(), &a, &b, pattern.get(), &values, &epilogue));
}

}  // namespace v1
}  // namespace lacuna

#endif
