// Each step that the epilogue asks for is one pass over a row, so that its loop has no branch and can be vectorised.
#include "host/epilogue.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <functional>

#include "common/activation.hpp"

namespace lacuna::host {
namespace {

template <class T>
T number(double real, double imag) {
  if constexpr (is_real<T>) {
    return static_cast<T>(real);
  } else {
    return T(real, imag);
  }
}

// A view's value at the start of a block; 1 if the view is absent.
template <class T>
T factor_at(const View& view, const Block& block) {
  T value = 1;
  if (view.data != nullptr) load_block(view, {block.item, block.row, block.col, 1, 1}, &value, 1);
  return value;
}

// A row of a view. It is loaded again only if the view's rows differ.
template <class T>
class Row {
 public:
  explicit Row(const View& view) : view_(&view) {}

  const T* at(const Block& row) {
    if (loaded_ && view_->row_stride == 0) return values_.data();
    if (view_->col_stride == 0) {
      std::fill_n(values_.begin(), row.cols, factor_at<T>(*view_, row));
    } else {
      load_block(*view_, row, values_.data(), 0);
    }
    loaded_ = true;
    return values_.data();
  }

 private:
  const View* view_;
  bool loaded_ = false;
  std::array<T, widest_block> values_;
};

template <class T>
void scale(T* row, int count, T factor) {
  if (factor == T(1)) return;
  for (int i = 0; i < count; ++i) row[i] *= factor;
}

template <class T>
void activate_row(const Epilogue& epilogue, T* row, int count) {
  const lacuna_activation activation = epilogue.activation;
  const auto p = static_cast<T>(epilogue.p);
  const auto q = static_cast<T>(epilogue.q);
  if (activation == LACUNA_ACTIVATION_RELU) {  // as a constant, the commonest one vectorises
    for (int i = 0; i < count; ++i) row[i] = activate(LACUNA_ACTIVATION_RELU, row[i], p, q);
  } else if (activation != LACUNA_ACTIVATION_NONE) {
    for (int i = 0; i < count; ++i) row[i] = activate(activation, row[i], p, q);
  }
}

}  // namespace

template <class T>
void finish_block(const Epilogue& epilogue, const View& d, const Block& block, T* sums, int pitch) {
  const T alpha = number<T>(epilogue.alpha, epilogue.alpha_imag) * factor_at<T>(epilogue.device_alpha, block);
  Row<T> col_scale(epilogue.col_scale);
  Row<T> c(epilogue.c);
  Row<T> bias(epilogue.bias);
  Row<T> scale_d(epilogue.scale_d);
  Row<T> residual(epilogue.residual);
  const int count = block.cols;
  for (int index = 0; index < block.rows; ++index) {
    const Block here{block.item, block.row + index, block.col, 1, count};
    T* row = sums + index * pitch;
    if (alpha == T(0)) {
      std::fill_n(row, count, T(0));
    } else {
      scale(row, count, alpha * factor_at<T>(epilogue.row_scale, here));
      if (epilogue.col_scale.data != nullptr)
        std::transform(row, row + count, col_scale.at(here), row, std::multiplies());
    }
    const T beta = epilogue.device_beta.data != nullptr ? factor_at<T>(epilogue.device_beta, here)
                                                        : number<T>(epilogue.beta, epilogue.beta_imag);
    if (beta != T(0)) std::transform(row, row + count, c.at(here), row, [=](T x, T y) { return x + beta * y; });
    if (epilogue.bias.data != nullptr) std::transform(row, row + count, bias.at(here), row, std::plus());
    if constexpr (is_real<T>) activate_row(epilogue, row, count);
    if (epilogue.scale_d.col_stride != 0) {
      std::transform(row, row + count, scale_d.at(here), row, std::multiplies());
    } else {
      scale(row, count, factor_at<T>(epilogue.scale_d, here));
    }
    if (epilogue.residual.data != nullptr) std::transform(row, row + count, residual.at(here), row, std::plus());
  }
  store_block(d, block, sums, pitch);
}

template void finish_block(const Epilogue&, const View&, const Block&, float*, int);
template void finish_block(const Epilogue&, const View&, const Block&, double*, int);
template void finish_block(const Epilogue&, const View&, const Block&, std::complex<float>*, int);
template void finish_block(const Epilogue&, const View&, const Block&, std::complex<double>*, int);

}  // namespace lacuna::host
