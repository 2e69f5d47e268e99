// hipSPARSELt's dialect, and the calls that only it has.
#include <cstdlib>
#include <cstring>
#include <new>

#include "compat/dialect.hpp"
#include "compat/handle.hpp"

namespace lacuna::compat {
namespace {

constexpr std::array own_attributes{Attribute::abs,       Attribute::leaky_relu,     Attribute::leaky_relu_alpha,
                                    Attribute::sigmoid,   Attribute::tanh,           Attribute::tanh_alpha,
                                    Attribute::tanh_beta, Attribute::bias_type,      Attribute::sparse_matrix,
                                    Attribute::gate,      Attribute::gate_descriptor};

hipDataType bias_type(lacuna_type a, lacuna_type /*c*/) {
  if (a == LACUNA_F16) return HIP_R_16F;
  return a == LACUNA_BF16 ? HIP_R_16BF : HIP_R_32F;
}

}  // namespace

constinit const Dialect dialect{
    .release = {hipsparseltVersionMajor, hipsparseltVersionMinor, hipsparseltVersionPatch},
    .version = 100000 * hipsparseltVersionMajor + 100 * hipsparseltVersionMinor + hipsparseltVersionPatch,
    .compute_types = HIPSPARSELT_COMPUTE_TF32_FAST + 1,
    .one_kernel_mode = HIPSPARSELT_SPLIT_K_MODE_ONE_KERNEL,
    .values_keep_order = true,
    .own_attributes = own_attributes,
    .bias_type = bias_type};

}  // namespace lacuna::compat

using namespace lacuna;
using namespace lacuna::compat;

const char* lacuna_hipsparselt_last_error() { return last_error(); }

void hipsparseLtInitialize() {}

hipsparseStatus_t hipsparseLtGetGitRevision(hipsparseLtHandle_t /*handle*/, char* revision) {
  return guarded([&] { std::strcpy(present(revision, "revision"), lacuna_version()); });
}

hipsparseStatus_t hipsparseLtGetArchName(char** name) {
  return guarded([&] {
    *present(name, "name") = nullptr;
    lacuna_device_info info = lacuna_empty_device_info();
    Context().on_stream(nullptr, [&](const Turn& turn) { succeed(lacuna_get_device_info(turn.handle, &info)); });
    *name = strdup(info.architecture);
    if (*name == nullptr) throw std::bad_alloc();
  });
}
