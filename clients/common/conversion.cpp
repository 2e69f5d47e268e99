#include "common/conversion.hpp"

#include <string>

#include "common/operands.hpp"
#include "common/pruning.hpp"
#include "common/strip_prune.hpp"

namespace lacuna::clients {
namespace {

Matrix input_of(Device& device, const Case& product) {
  Matrix a = separate_items(device, random_a(device, product).view, product.misalignment);
  if (product.task == Task::check || product.prune == LACUNA_PRUNE_NONE) strip_prune(a.view);
  return a;
}

lacuna_dense as_output(lacuna_dense view) {
  view.conjugate = 0;
  return view;
}

lacuna_2_4 shape_of(const lacuna_dense& dense) {
  lacuna_2_4 arrays = lacuna_2_4_shape(dense.type, dense.rows, dense.cols);
  arrays.batch_count = dense.batch_count;
  return arrays;
}

lacuna_dense run_of_bytes(size_t bytes) { return lacuna_per_col(nullptr, LACUNA_I8, static_cast<int64_t>(bytes)); }

size_t bytes_of(const lacuna_2_4& arrays) {
  size_t bytes = 0;
  check(lacuna_2_4_bytes(&arrays, LACUNA_PACKING_ALIGNED, &bytes));
  return bytes;
}

}  // namespace

Conversion::Conversion(Device& device, const Case& requested)
    : device_(&device),
      product_(with_sparse_a(requested)),
      on_host_(input_of(device, product_)),
      dense_(copy_to_device(device, on_host_)),
      pruned_(device, as_output(dense_.view), product_.misalignment),
      arrays_(shape_of(dense_.view)),
      compressed_(device, run_of_bytes(bytes_of(arrays_))),
      first_bad_(device, run_of_bytes(sizeof(int64_t))) {
  check(lacuna_2_4_place(&arrays_, LACUNA_PACKING_ALIGNED, compressed_.view().data));
  if (product_.task == Task::expand) compress();
}

int64_t* Conversion::first_bad() const { return static_cast<int64_t*>(first_bad_.view().data); }

void Conversion::compress() const {
  int64_t* const verdict = product_.prune == LACUNA_PRUNE_NONE ? first_bad() : nullptr;
  check(lacuna_2_4_compress(device_->handle(), &dense_.view, product_.prune, &arrays_, verdict));
}

void Conversion::expand() const { check(lacuna_2_4_expand(device_->handle(), &arrays_, &pruned_.view())); }

void Conversion::run() const {
  if (product_.task == Task::prune) {
    check(lacuna_2_4_prune(device_->handle(), &dense_.view, product_.prune, &pruned_.view()));
  }
  if (product_.task == Task::check) check(lacuna_2_4_check(device_->handle(), &dense_.view, first_bad()));
  if (product_.task == Task::compress) compress();
  if (product_.task == Task::expand) expand();
}

Verdict Conversion::verify() const {
  if (product_.task == Task::check) {
    int64_t group = 0;
    device_->copy(&group, first_bad(), sizeof group);
    return {group == -1 ? "" : "a 2:4 matrix is refused at group " + std::to_string(group)};
  }
  if (product_.task == Task::compress) {
    if (Verdict guards = compressed_.check_guards(compressed_.download()); !guards.ok()) return guards;
    expand();
  }
  const Matrix result = pruned_.download();
  const Verdict guards = pruned_.check_guards(result);
  return guards.ok() ? judge_pruning(*device_, on_host_.view, result.view, product_.prune) : guards;
}

}  // namespace lacuna::clients
