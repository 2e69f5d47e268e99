target_sources(lacuna-test PRIVATE
  arrays_test.cpp bad_input_test.cpp fixture.cpp grouped_test.cpp product_test.cpp quantize_test.cpp)
