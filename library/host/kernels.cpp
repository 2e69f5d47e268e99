#include "common/enums.hpp"
#include "host/cpu.hpp"
#include "host/products.hpp"

namespace lacuna::host {

std::vector<int> kernels(bool thin) {
  std::vector<int> found;
  if (cpu::Avx512::available()) found.push_back(avx512);
  if (cpu::Avx2::available()) found.push_back(avx2);
  if (cpu::Avx2::available()) found.insert(thin ? found.begin() : found.end(), avx2_thin);
  found.push_back(portable);
  return found;
}

const char* kernel_name(int kernel) {
  static constexpr std::pair<int, const char*> names[] = {
      {avx2_thin, "host_avx2_thin"}, {avx512, "host_avx512"}, {avx2, "host_avx2"}, {portable, "host_portable"}};
  return name_in(names, kernel);
}

bool can_run(int kernel, lacuna_route route, lacuna_type a_type) {
  if (kernel == avx2_thin)
    return route == LACUNA_ROUTE_2_4 && size_of(a_type) <= 4 && a_type != LACUNA_I8;  // sums in f32
  return kernel == portable || route == LACUNA_ROUTE_DENSE || !is_complex(a_type);
}

}  // namespace lacuna::host
