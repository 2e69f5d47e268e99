#include <array>

#include "arch/cpu.hpp"
#include "host/products.hpp"

namespace lacuna::host {

std::vector<int> kernels(int64_t n) {
  std::vector<int> found;
  if (arch::Avx512::available()) found.push_back(avx512);
  if (arch::Avx2::available()) found.push_back(avx2);
  if (arch::Avx2::available()) found.insert(n <= most_thin_cols ? found.begin() : found.end(), avx2_thin);
  found.push_back(portable);
  found.push_back(cblas);
  return found;
}

const char* kernel_name(int kernel) {
  static constexpr std::array names = {"host_avx2_thin", "host_avx512", "host_avx2", "host_portable", "host_cblas"};
  return names[kernel];
}

bool can_run(int kernel, lacuna_route route, lacuna_type a_type) {
  const bool dense = route == LACUNA_ROUTE_DENSE;
  if (dense || kernel == cblas) return dense && kernel == cblas;
  if (kernel == avx2_thin)
    return route == LACUNA_ROUTE_2_4 && size_of(a_type) <= 4 && a_type != LACUNA_I8;  // sums in f32
  return kernel == portable || !is_complex(a_type);
}

}  // namespace lacuna::host
