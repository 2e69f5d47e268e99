# lacuna-test's cases for CSR and blocked-ELL.
target_sources(lacuna-test PRIVATE conversion_test.cpp errors_test.cpp model.cpp product_test.cpp routes_test.cpp)
