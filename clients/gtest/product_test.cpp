// Products on the kernels that the library chooses: types, shapes, strides and batches.
#include <algorithm>
#include <set>
#include <string>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

class Product : public DeviceTest {
 protected:
  // For layouts that no Case describes. The data is small integers.
  testing::AssertionResult computes_views(const lacuna_dense& a_layout, const lacuna_dense& b_layout,
                                          const lacuna_dense& d_layout) {
    const Matrix a = upload_random(a_layout, Data::small_integers, 1);
    const Matrix b = upload_random(b_layout, Data::small_integers, 2);
    const Output d(device, d_layout);
    check(lacuna_2_4_prune(handle, &a.view, LACUNA_PRUNE_STRIP, &a.view));
    check(lacuna_spmm(handle, compress(a.view).get(), &b.view, &d.view(), nullptr));
    const Matrix host_a = copy_to_host(device, a.view);
    const Matrix host_b = copy_to_host(device, b.view);
    const HostProduct product{host_a.view, host_b.view, d_layout.batch_count, lacuna_default_epilogue(),
                              Accumulation::exact};
    return passes(Expected(product, d_layout.type).check(d));
  }
};

TEST_P(Product, EveryInputAndOutputType) {
  for (const auto& [a, b] : input_pairs()) {
    for (const lacuna_type d : output_types(a)) {
      for (const Data data : {Data::small_integers, Data::random}) {
        if (settings().small && a != b && data == Data::small_integers) continue;
        Case product{.m = 13, .n = 11, .k = 75, .a_type = a, .b_type = b, .d_type = d, .data = data};
        if (data == Data::random) product.alpha = unsaturating_alpha(product);
        EXPECT_TRUE(computes(product));
      }
    }
  }
}

TEST_P(Product, EveryOrderAndTransposition) {
  for (const Order order : {Order::row_major, Order::col_major}) {
    for (const bool trans_a : {false, true}) {
      for (const bool trans_b : {false, true}) {
        Case product{.m = 40, .n = 24, .k = 136, .trans_a = trans_a, .trans_b = trans_b, .order = order};
        EXPECT_TRUE(computes(product));
        product.lda = product.ldb = product.ldd = 139;
        EXPECT_TRUE(computes(product));
      }
    }
  }
}

TEST_P(Product, EveryPruneMode) {
  for (const lacuna_prune prune : {LACUNA_PRUNE_NONE, LACUNA_PRUNE_STRIP, LACUNA_PRUNE_TILE}) {
    EXPECT_TRUE(computes({.m = 18, .n = 9, .k = 46, .prune = prune}));
  }
}

// B's padding holds NaN, which a kernel that reads past K would multiply by zero and keep.
TEST_P(Product, BIsNotReadPastK) {
  for (const lacuna_type type : {LACUNA_F16, device.info().native_e4m3}) {
    for (const int64_t k : {1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 31, 33, 63, 65, 127, 129}) {
      EXPECT_TRUE(computes({.m = 5, .n = 6, .k = k, .trans_b = true, .ldb = 256, .a_type = type, .b_type = type}));
      // Along N, the padding is the rows between two batch items.
      EXPECT_TRUE(computes({.m = 5, .n = 16, .k = k, .a_type = type, .b_type = type, .batch = 2, .stride_b = 4096}));
    }
  }
}

TEST_P(Product, AnyAlignment) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_I8}) {
    for (const int64_t misalignment : {1, 2, 4, 8}) {
      for (const bool trans_b : {false, true}) {
        Case product{.m = 16, .n = 32, .k = 96, .trans_b = trans_b, .a_type = type, .b_type = type};
        product.d_type = output_types(type)[0];
        product.misalignment = misalignment;
        EXPECT_TRUE(computes(product));
      }
    }
  }
}

TEST_P(Product, AnyStrides) {
  for (const lacuna_type type : {LACUNA_BF16, LACUNA_I8}) {
    const lacuna_dense a = lacuna_strided(nullptr, type, 9, 70, 2, 19);
    const lacuna_dense d = lacuna_strided(nullptr, LACUNA_F32, 9, 21, 64, 3);
    EXPECT_TRUE(computes_views(a, lacuna_strided(nullptr, type, 70, 21, 2, 141), d));
    EXPECT_TRUE(computes_views(a, lacuna_strided(nullptr, type, 70, 21, 64, 3), d));
    EXPECT_TRUE(computes_views(a, packed(type, 70, 21), lacuna_strided(nullptr, LACUNA_F16, 9, 21, 2, 24)));
  }
}

// Lines start on 16 bytes, so wide copies take them, and the last one ends with its allocation.
TEST_P(Product, AnAlignedLineMayEndAtAnyByteInEachFamilyOfKernels) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_I8}) {
    for (int64_t step = 0; step < 16; ++step) {
      Case product{.m = 5, .n = 1 + step / 2, .k = 1 + 9 * step, .trans_b = step % 2 == 0 || type == LACUNA_I8};
      product.a_type = product.b_type = type;
      product.d_type = LACUNA_F32;
      product.ldb = 144;
      const HostOperands host(device, product);
      DeviceOperands operands(device, host);
      const Expected expected = expected_result(device, host);
      check(lacuna_force_kernel(handle, nullptr));
      check(operands.multiply());
      std::set<std::string> families;
      for (const lacuna_kernel& kernel : device.last_candidates()) {
        const std::string name = kernel.name;
        if (!families.insert(name.substr(0, name.find('_'))).second) continue;
        operands.d.poison();
        check(lacuna_force_kernel(handle, &kernel));
        check(operands.multiply());
        EXPECT_TRUE(passes(expected.check(operands.d))) << name << " on " << describe(product);
      }
    }
  }
}

TEST_P(Product, AStrideOfZeroBroadcastsB) {
  const lacuna_dense a = packed(LACUNA_F16, 9, 72);
  const lacuna_dense d = packed(LACUNA_F32, 9, 16);
  EXPECT_TRUE(computes_views(a, lacuna_strided(nullptr, LACUNA_F16, 72, 16, 1, 0), d));
  EXPECT_TRUE(computes_views(a, lacuna_strided(nullptr, LACUNA_F16, 72, 16, 0, 1), d));
  EXPECT_TRUE(computes_views(a, lacuna_strided(nullptr, LACUNA_F16, 72, 16, 0, 0), d));
}

TEST_P(Product, Batches) {
  const Case base{.m = 17, .n = 16, .k = 72, .batch = 3};
  for (const int64_t stride_a : {0, 8, 17 * 72, 1301}) {  // broadcast, overlapping, packed and padded
    for (const int64_t stride_b : {0, 16, 72 * 16, 1201}) {
      Case product = base;
      product.stride_a = stride_a;
      product.stride_b = stride_b;
      product.stride_d = 17 * 16 + stride_b % 7;
      EXPECT_TRUE(computes(product));
    }
  }
}

TEST_P(Product, BatchItemsMayLieBetweenRowsAndShareAStrideOfZero) {
  const lacuna_dense heads = lacuna_batched(lacuna_row_major(nullptr, LACUNA_F16, 9, 8, 24), 3, 8);
  EXPECT_TRUE(computes_views(lacuna_batched(packed(LACUNA_F16, 9, 40), 3, 360),
                             lacuna_batched(packed(LACUNA_F16, 40, 8), 3, 0), heads));
}

TEST_P(Product, OneShapeOfEachRegime) {
  const std::vector<Case> shapes = unless_small<std::vector<Case>>(
      {{.m = 8, .n = 480, .k = 34320},
       {.m = 8, .n = 12544, .k = 1600},
       {.m = 4096, .n = 1, .k = 4096},
       {.m = 256, .n = 64, .k = 2304},
       {.m = 768, .n = 3072, .k = 768}},
      {{.m = 8, .n = 24, .k = 4000}, {.m = 300, .n = 1, .k = 256}, {.m = 160, .n = 136, .k = 96}});
  for (Case product : shapes) {
    for (const bool trans_b : {false, true}) {
      product.trans_b = trans_b;
      EXPECT_TRUE(computes(product));
    }
  }
}

TEST_P(Product, ALinearEpilogueIsCheckedInEveryWay) {
  Case product{.m = 20, .n = 70, .k = 64, .batch = 2, .alpha = 0.75, .beta = -2, .bias = Bias::per_row};
  product.row_scale = product.col_scale = product.scale_d = true;
  const HostOperands host(device, product);
  const DeviceOperands operands(device, host);
  for (const Method method : {Method::full, Method::projections, Method::samples}) {
    const Expected expected = expected_result(device, host, method);
    ASSERT_TRUE(succeeds(operands.multiply()));
    EXPECT_TRUE(passes(expected.check(operands.d)));
    device.fill(address(operands.d.view(), 1, 11, 69), std::byte{0x70}, 2);
    EXPECT_TRUE(expected.check(operands.d).fault.starts_with("D(11, 69) of item 1"));
  }
}

TEST_P(Product, NMayChangeFromCallToCall) {
  const HostOperands host(device, {.m = 24, .n = 70, .k = 64, .trans_b = true});
  const DeviceOperands operands(device, host);
  for (const int64_t n : {70, 1, 33, 8, 70}) {
    HostProduct product{host.pruned_a.view, host.b.view, 1, lacuna_default_epilogue(), Accumulation::f32};
    lacuna_dense b = operands.b.view;
    b.cols = product.b.cols = n;
    const Output d(device, packed(LACUNA_F16, 24, n));
    ASSERT_TRUE(succeeds(lacuna_spmm(handle, operands.a.get(), &b, &d.view(), nullptr)));
    EXPECT_TRUE(passes(Expected(product, LACUNA_F16).check(d))) << "with N = " << n;
  }
}

TEST_P(Product, ARepeatGivesTheSameBits) {
  const HostOperands host(device, {.m = 16, .n = 24, .k = unless_small(16384, 1536), .d_type = LACUNA_F32});
  DeviceOperands operands(device, host);
  const auto bits = [&] {
    operands.d.poison();
    check(operands.multiply());
    return download_bytes(operands.d.view().data, span_bytes(operands.d.view()));
  };
  const auto expect_repeats = [&] {
    const std::vector<uint8_t> first = bits();
    EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));
    for (int repeat = 0; repeat < unless_small(20, 2); ++repeat) ASSERT_EQ(bits(), first) << device.last_kernel().name;
  };
  expect_repeats();
  const lacuna_kernel most_split = std::ranges::max(device.last_candidates(), {}, &lacuna_kernel::splits);
  check(lacuna_force_kernel(handle, &most_split));
  expect_repeats();
}

TEST_P(Product, WideTypes) {
  for (const lacuna_type type : {LACUNA_F32, LACUNA_F64, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
    EXPECT_TRUE(computes({.m = 21, .n = 19, .k = 150, .a_type = type, .b_type = type, .d_type = type}));
  }
}

TEST_P(Product, DenseProducts) {
  Case product{.m = 21, .n = 19, .k = 150, .format = Format::dense};
  for (const auto& [a, b] : input_pairs()) {
    product.a_type = a;
    product.b_type = b;
    product.d_type = output_types(a)[0];
    for (const int variant : {0, 1, 2, 3}) {
      product.trans_a = variant % 2 == 1;
      product.trans_b = variant / 2 == 1;
      product.order = variant == 1 ? Order::col_major : Order::row_major;
      product.beta = variant >= 2 ? 1 : 0;
      product.bias = variant == 3 ? Bias::per_row : Bias::none;
      product.batch = 1 + variant % 2;
      EXPECT_TRUE(computes(product));
    }
  }
}

TEST(ComplexProduct, ConjugatesAndTakesImaginaryScalars) {
  Device device(LACUNA_DEVICE_HOST, Memory::exact);
  for (const lacuna_type type : {LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
    for (const Format format : {Format::structured, Format::dense}) {
      for (const int conjugated : {0, 1, 2, 3}) {
        HostOperands host(
            device,
            {.m = 7, .n = 9, .k = 22, .a_type = type, .b_type = type, .d_type = type, .format = format, .beta = 1});
        host.a.view.conjugate = host.pruned_a.view.conjugate = conjugated % 2;
        host.b.view.conjugate = host.extras.c.view.conjugate = conjugated / 2;
        const DeviceOperands operands(device, host);
        lacuna_epilogue epilogue = host.extras.epilogue(host.product);
        epilogue.alpha_imag = -0.5;
        epilogue.beta_imag = 2;
        const lacuna_dense& d = operands.d.view();
        ASSERT_TRUE(succeeds(operands.a ? lacuna_spmm(device.handle(), operands.a.get(), &host.b.view, &d, &epilogue)
                                        : lacuna_gemm(device.handle(), &host.a.view, &host.b.view, &d, &epilogue)));
        const Accumulation accumulation = type == LACUNA_COMPLEX_F32 ? Accumulation::f32 : Accumulation::f64;
        EXPECT_TRUE(
            passes(Expected({host.pruned_a.view, host.b.view, 1, epilogue, accumulation}, type).check(operands.d)))
            << describe(host.product) << ", conjugation " << conjugated;
      }
    }
  }
}

TEST_P(Product, VectorsInEveryLayout) {
  const int64_t side = unless_small(3001, 150);
  for (const lacuna_type type : {LACUNA_F32, LACUNA_COMPLEX_F64}) {
    for (const auto [m, n, k] :
         {std::array<int64_t, 3>{side, 1, side + 3}, {1, side - 1, side - 1}, {1, 1, 40 * side}, {9 * side, 1, 1}}) {
      for (const bool transposed : {false, true}) {
        Case product{.m = m, .n = n, .k = k, .trans_a = transposed, .trans_b = transposed};
        product.format = Format::dense;
        product.a_type = product.b_type = product.d_type = type;
        product.beta = 1;
        EXPECT_TRUE(computes(product));
      }
    }
  }
}

LACUNA_TEST_ON_EACH_DEVICE(Product);

}  // namespace
}  // namespace lacuna::clients
