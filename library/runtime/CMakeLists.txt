target_sources(lacuna PRIVATE
  chooser.cpp compact.cpp host_device.cpp log.cpp memory.cpp overlap.cpp parcels.cpp routes.cpp sparse.cpp structured.cpp
  tuning.cpp tuning_file.cpp)
if(LACUNA_BACKEND STREQUAL "host")
  target_sources(lacuna PRIVATE no_gpu.cpp)
else()
  target_sources(lacuna PRIVATE gpu_device.cpp)
endif()
