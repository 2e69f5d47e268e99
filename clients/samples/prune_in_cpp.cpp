// prune_and_multiply.c in C++: nothing is freed by hand, and a failure is an exception.
#include <iostream>
#include <lacuna/lacuna.hpp>
#include <vector>

int main() try {
  const lacuna::Handle handle;  // a GPU, or else the host
  const lacuna::DeviceArray<float> w(handle, {1, -8, 2, 4, /**/ 5, 1, -6, 2});
  const lacuna::DeviceArray<float> x(handle, {1, 2, 3, 4});
  const lacuna::DeviceArray<float> y(handle, 2);

  // The two largest of each four remain: {0, -8, 0, 4} and {5, 0, -6, 0}.
  const auto a = lacuna::Sparse::from_dense(handle, w.row_major(2, 4), LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP);
  lacuna::spmm(handle, a, x.row_major(4, 1), y.row_major(2, 1));

  const std::vector<float> result = y.to_vector();
  std::cout << "y = " << result[0] << ", " << result[1] << " on " << handle.device_info().name << '\n';
  return result == std::vector<float>{0, -13} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
