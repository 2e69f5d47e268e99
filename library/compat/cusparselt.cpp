// The dialect of cuSPARSELt 0.7 and 0.8, and the calls that only it has. The linker gives the others their names.
#include <array>
#include <cstddef>

#include "compat/barrier.hpp"
#include "compat/dialect.hpp"

namespace lacuna::compat {
namespace {

constexpr std::array own_attributes{Attribute::sparse_matrix, Attribute::a_scale_mode, Attribute::b_scale_mode,
                                    Attribute::c_scale_mode,  Attribute::d_scale_mode, Attribute::d_block_scale_mode,
                                    Attribute::a_scale,       Attribute::b_scale,      Attribute::c_scale,
                                    Attribute::d_scale,       Attribute::d_block_scale};

// C's type, but f32 for the integers.
hipDataType bias_type(lacuna_type /*a*/, lacuna_type c) {
  if (c == LACUNA_F16) return HIP_R_16F;
  return c == LACUNA_BF16 ? HIP_R_16BF : HIP_R_32F;
}

struct Status {
  const char* name;
  const char* meaning;
};

Status describe(size_t status) {
  constexpr Status statuses[] = {{"CUSPARSE_STATUS_SUCCESS", "success"},
                                 {"CUSPARSE_STATUS_NOT_INITIALIZED", "not initialised"},
                                 {"CUSPARSE_STATUS_ALLOC_FAILED", "out of memory"},
                                 {"CUSPARSE_STATUS_INVALID_VALUE", "an argument is invalid"},
                                 {"CUSPARSE_STATUS_ARCH_MISMATCH", "the GPU is not served"},
                                 {"CUSPARSE_STATUS_MAPPING_ERROR", "memory could not be mapped"},
                                 {"CUSPARSE_STATUS_EXECUTION_FAILED", "the GPU's runtime failed"},
                                 {"CUSPARSE_STATUS_INTERNAL_ERROR", "an internal error"},
                                 {"CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED", "the kind of matrix is not supported"},
                                 {"CUSPARSE_STATUS_ZERO_PIVOT", "a pivot is zero"},
                                 {"CUSPARSE_STATUS_NOT_SUPPORTED", "not supported"},
                                 {"CUSPARSE_STATUS_INSUFFICIENT_RESOURCES", "too few resources"}};
  return status < std::size(statuses) ? statuses[status] : Status{"an unknown status", "an unknown status"};
}

}  // namespace

constinit const Dialect dialect{.release = {0, 8, 0},
                                .version = 800,
                                .compute_types = 3,
                                .one_kernel_mode = 1,
                                .values_keep_order = false,
                                .own_attributes = own_attributes,
                                .bias_type = bias_type};

}  // namespace lacuna::compat

extern "C" {

LACUNA_API const char* lacuna_cusparselt_last_error() { return lacuna::compat::last_error(); }
LACUNA_API const char* cusparseLtGetErrorName(int status) { return lacuna::compat::describe(status).name; }
LACUNA_API const char* cusparseLtGetErrorString(int status) { return lacuna::compat::describe(status).meaning; }
}
