find_package(GTest REQUIRED)

add_executable(wavesim-test
  arithmetic_test.cpp buffer_test.cpp cycles_test.cpp fault_test.cpp instructions.cpp layout_test.cpp runtime_test.cpp)
target_compile_definitions(wavesim-test PRIVATE LACUNA_TEST_DATA="${LACUNA_TEST_DATA}")
target_link_libraries(wavesim-test PRIVATE wavesim lacuna_warnings GTest::gtest_main)
add_test(NAME wavesim-test COMMAND wavesim-test)

add_executable(wavesim-library-test library_test.cpp)
target_link_libraries(wavesim-library-test PRIVATE lacuna::lacuna wavesim lacuna_warnings GTest::gtest)
add_test(NAME wavesim-library-test COMMAND wavesim-library-test)

# At small sizes a real chip has a compute unit for every tile, so no persistent block would meet a second one.
add_test(NAME lacuna-test.one-compute-unit COMMAND lacuna-test --gtest_filter=EveryKernel.* --kernel tiled_f16
  --device 0 --device 1 --device 2 --device 3 --device 4)
# Nor would a block of SDDMM take a second turn, or a reduction fill its bands.
add_test(NAME lacuna-test.training-on-one-unit COMMAND lacuna-test --gtest_filter=Sddmm.*:Reduce.* --device 1)
set_tests_properties(lacuna-test.one-compute-unit lacuna-test.training-on-one-unit
  PROPERTIES ENVIRONMENT WAVESIM_COMPUTE_UNITS=1)

# A Radeon behind an integrated GPU that is not served, and that GPU alone.
foreach(machine IN ITEMS gfx1036,gfx1102 gfx1036)
  add_test(NAME lacuna-test.${machine}
    COMMAND lacuna-test --gtest_filter=Library.*:Errors.*:HipSparseLt.*:Product.EveryOrder*:PyTorchOnRocm.OneHandle*)
  set_tests_properties(lacuna-test.${machine} PROPERTIES ENVIRONMENT WAVESIM_DEVICES=${machine})
endforeach()
