#include "api/companions.hpp"

#include "api/barrier.hpp"

lacuna_status lacuna_internal_report(lacuna_status status, const char* message) {
  return lacuna::guarded([&] { throw lacuna::Error(status, message); });
}
