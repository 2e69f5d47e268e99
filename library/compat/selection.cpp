// Algorithm selections.
#include "compat/dialect.hpp"
#include "compat/handle.hpp"
#include "compat/plan.hpp"

using namespace lacuna;
using namespace lacuna::compat;

namespace {

Selection default_selection() {
  Selection selection{};
  selection.attributes[HIPSPARSELT_MATMUL_ALG_CONFIG_MAX_ID] = 1;
  selection.attributes[HIPSPARSELT_MATMUL_SEARCH_ITERATIONS] = 1;
  selection.attributes[HIPSPARSELT_MATMUL_SPLIT_K] = 1;
  selection.attributes[HIPSPARSELT_MATMUL_SPLIT_K_MODE] = dialect.one_kernel_mode;
  return selection;
}

Field field_of(Selection& selection, size_t attribute) {
  if (attribute >= selection.attributes.size()) {
    fail(LACUNA_INVALID_VALUE, "attribute is ", attribute, ", which a selection does not have");
  }
  return field(selection.attributes[attribute]);
}

}  // namespace

hipsparseStatus_t hipsparseLtMatmulAlgSelectionInit(const hipsparseLtHandle_t* handle,
                                                    hipsparseLtMatmulAlgSelection_t* selection,
                                                    const hipsparseLtMatmulDescriptor_t* matmul,
                                                    hipsparseLtMatmulAlg_t algorithm) {
  return guarded([&] {
    context_of(handle);
    plan_of(matmul);
    if (algorithm != HIPSPARSELT_MATMUL_ALG_DEFAULT) {
      fail(LACUNA_INVALID_VALUE, "algorithm is ", +algorithm, ", but must be ALG_DEFAULT");
    }
    store(selection, default_selection(), "selection");
  });
}

hipsparseStatus_t hipsparseLtMatmulAlgSelectionDestroy(const hipsparseLtMatmulAlgSelection_t* selection) {
  return guarded([&] { erase(selection, "selection"); });
}

// A configuration past the last is accepted, since a program may have saved it from the vendor's search.
hipsparseStatus_t hipsparseLtMatmulAlgSetAttribute(const hipsparseLtHandle_t* handle,
                                                   hipsparseLtMatmulAlgSelection_t* selection,
                                                   hipsparseLtMatmulAlgAttribute_t attribute, const void* data,
                                                   size_t bytes) {
  return guarded([&] {
    context_of(handle);
    auto changed = load<Selection>(selection, "selection");
    if (attribute == HIPSPARSELT_MATMUL_ALG_CONFIG_MAX_ID) fail(LACUNA_INVALID_VALUE, "CONFIG_MAX_ID can only be read");
    set_field(field_of(changed, attribute), data, bytes);
    store(selection, changed, "selection");
  });
}

hipsparseStatus_t hipsparseLtMatmulAlgGetAttribute(const hipsparseLtHandle_t* handle,
                                                   const hipsparseLtMatmulAlgSelection_t* selection,
                                                   hipsparseLtMatmulAlgAttribute_t attribute, void* data,
                                                   size_t bytes) {
  return guarded([&] {
    context_of(handle);
    auto selected = load<Selection>(selection, "selection");
    get_field(field_of(selected, attribute), data, bytes);
  });
}
