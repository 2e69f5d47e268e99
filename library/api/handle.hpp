#pragma once

#include <lacuna/lacuna.h>

#include <memory>
#include <utility>

#include "api/barrier.hpp"
#include "api/chooser.hpp"
#include "api/device.hpp"
#include "api/log.hpp"

struct lacuna_handle_s {
  explicit lacuna_handle_s(std::unique_ptr<lacuna::Device> opened) : device(std::move(opened)), chooser(*device) {}

  std::unique_ptr<lacuna::Device> device;
  lacuna::Chooser chooser;
  std::unique_ptr<lacuna::Log> log = lacuna::Log::from_environment();
};

namespace lacuna {

inline Device& device_of(lacuna_handle handle) { return *required(handle, "handle").device; }
inline Chooser& chooser_of(lacuna_handle handle) { return required(handle, "handle").chooser; }

}  // namespace lacuna
