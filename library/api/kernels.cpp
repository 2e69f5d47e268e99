// The calls that ask which kernel runs, or decide it.
#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "api/handle.hpp"
#include "common/structs.hpp"

using namespace lacuna;

namespace {

lacuna_kernel describe(const Device& device, const Choice& choice) {
  return {.size = 0,
          .name = device.kernel_name(choice.kernel),
          .splits = choice.splits,
          .estimated_us = choice.estimated_us};
}

void write_list(const Device& device, const std::vector<Choice>& choices, lacuna_kernel* kernels, size_t capacity,
                size_t* count) {
  size_t& full_count = required(count, "count");
  if (capacity > 0) {
    const size_t size = required(kernels, "kernels").size;
    check_struct_size<lacuna_kernel>(size, "kernels[0]");
    for (size_t i = 0; i < std::min(capacity, choices.size()); ++i) {
      auto* entry = reinterpret_cast<lacuna_kernel*>(reinterpret_cast<std::byte*>(kernels) + i * size);
      fill_struct(entry, size, describe(device, choices[i]), "kernels");
    }
  }
  full_count = choices.size();
}

Choice read_choice(const Device& device, const lacuna_kernel& kernel) {
  const char* name = present(kernel.name, "kernel.name");
  const std::optional<int> index = kernel_named(device, name);
  if (!index) fail(LACUNA_INVALID_VALUE, "kernel.name is '", name, "', but this device has no such kernel");
  if (kernel.splits < 0 || kernel.splits > std::numeric_limits<int>::max()) {
    fail(LACUNA_INVALID_VALUE, "kernel.splits is ", kernel.splits, ", but must be from 0 to ",
         std::numeric_limits<int>::max());
  }
  return {.kernel = *index, .splits = static_cast<int>(kernel.splits)};
}

}  // namespace

lacuna_status lacuna_last_kernel(lacuna_handle handle, lacuna_kernel* kernel) {
  return in_turn(handle, [&] {
    constexpr lacuna_kernel none{.size = 0, .name = "none", .splits = 1, .estimated_us = 0};
    const std::optional<Decision>& last = handle->chooser.last();
    write_struct(kernel, last ? describe(*handle->device, last->choice) : none, "kernel");
  });
}

lacuna_status lacuna_last_candidates(lacuna_handle handle, lacuna_kernel* kernels, size_t capacity, size_t* count) {
  return in_turn(handle, [&] {
    const Device& device = *handle->device;
    const std::optional<Decision>& last = handle->chooser.last();
    write_list(device, last ? device.candidates(last->shape) : std::vector<Choice>(), kernels, capacity, count);
  });
}

lacuna_status lacuna_list_kernels(lacuna_handle handle, lacuna_kernel* kernels, size_t capacity, size_t* count) {
  return in_turn(handle, [&] {
    const Device& device = *handle->device;
    std::vector<Choice> choices;
    for (const int kernel : device.kernels()) choices.push_back({.kernel = kernel});
    write_list(device, choices, kernels, capacity, count);
  });
}

lacuna_status lacuna_force_kernel(lacuna_handle handle, const lacuna_kernel* kernel) {
  return in_turn(handle, [&] {
    std::optional<Choice> choice;
    if (kernel != nullptr) choice = read_choice(*handle->device, read_struct(kernel, "kernel"));
    handle->chooser.force(choice);
  });
}

lacuna_status lacuna_record_tuning(lacuna_handle handle) {
  return in_turn(handle, [&] {
    Chooser& chooser = handle->chooser;
    const std::optional<Decision>& last = chooser.last();
    if (!last) fail(LACUNA_INVALID_VALUE, "there is nothing to record: no product has just run a kernel");
    chooser.record(*last);
  });
}

lacuna_status lacuna_save_tuning(lacuna_handle handle, const char* path) {
  return in_turn(handle, [&] { handle->chooser.tuning().save(present(path, "path"), *handle->device); });
}

lacuna_status lacuna_load_tuning(lacuna_handle handle, const char* path) {
  return in_turn(handle, [&] {
    handle->chooser.set_tuning(path == nullptr ? Tuning()
                                               : Tuning::load(path, *handle->device, Tuning::OtherDevice::refuse));
  });
}
