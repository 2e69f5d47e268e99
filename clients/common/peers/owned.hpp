#pragma once

namespace lacuna::clients {

// Owns an object of a C library whose type is a pointer.
template <class Pointer, auto destroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (pointer_ != nullptr) static_cast<void>(destroy(pointer_));
  }

  [[nodiscard]] Pointer get() const { return pointer_; }
  Pointer* out() { return &pointer_; }

 private:
  Pointer pointer_ = nullptr;
};

}  // namespace lacuna::clients
