target_sources(lacuna PRIVATE devices.cpp)
if(LACUNA_BACKEND STREQUAL "nvidia")
  lacuna_add_kernels(lacuna nvidia/tma.hip)
endif()
