# lacuna-test's cases for CSR and blocked-ELL.
target_sources(lacuna-test PRIVATE
  bad_arrays_test.cpp bad_rows_test.cpp conversion_test.cpp copied_b_test.cpp errors_test.cpp model.cpp
  non_finite_test.cpp parcels_test.cpp product_test.cpp routes_test.cpp)
