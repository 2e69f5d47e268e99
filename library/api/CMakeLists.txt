target_sources(lacuna PRIVATE
  arrays.cpp barrier.cpp chooser.cpp conversions.cpp epilogue.cpp handle.cpp host_device.cpp
  kernels.cpp log.cpp memory.cpp names.cpp overlap.cpp products.cpp replace_file.cpp routes.cpp sparse.cpp structs.cpp
  transforms.cpp tuning.cpp tuning_file.cpp unstructured.cpp updates.cpp validation.cpp views.cpp)
if(LACUNA_BACKEND STREQUAL "host")
  target_sources(lacuna PRIVATE no_gpu.cpp)
else()
  target_sources(lacuna PRIVATE gpu_device.cpp)
endif()
