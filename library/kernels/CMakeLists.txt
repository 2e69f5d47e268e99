# Each line of families.def becomes the family's part of the selector and, in a build that can run it, its kernels.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS families.def)
file(STRINGS families.def families REGEX "^LACUNA_FAMILY")
string(REPLACE wavesim amd backend_vendor ${LACUNA_BACKEND})
foreach(line IN LISTS families)
  string(REGEX MATCHALL "[a-z][a-z_]*|[0-9]+" fields "${line}")
  list(POP_FRONT fields family vendor shards)
  target_sources(lacuna_select PRIVATE ${family}/family.cpp)
  if(LACUNA_BACKEND STREQUAL "host" OR NOT vendor MATCHES "any|${backend_vendor}")
    continue()
  endif()
  lacuna_add_kernels(lacuna ${family}/launch.hip)
  if(shards EQUAL 0)
    continue()
  endif()
  foreach(unit RANGE 1 ${LACUNA_UNITS_PER_FAMILY})
    if(unit GREATER shards)
      break()
    endif()
    set(instances "")
    foreach(shard RANGE ${unit} ${shards} ${LACUNA_UNITS_PER_FAMILY})
      string(APPEND instances
        "template void launch_shard<${family}::Loop, ${shard} - 1>(const ${family}::Arguments&, const Launch&);\n")
    endforeach()
    configure_file(shared/shard.hip.in ${family}_${unit}.hip @ONLY)
    lacuna_add_kernels(lacuna ${CMAKE_CURRENT_BINARY_DIR}/${family}_${unit}.hip)
  endforeach()
endforeach()

target_sources(lacuna_select PRIVATE
  expansion.cpp shape.cpp estimate/amd_model.cpp estimate/compact.cpp estimate/loop_model.cpp estimate/occupancy.cpp
  estimate/realignment.cpp estimate/tiles.cpp)
if(NOT LACUNA_BACKEND STREQUAL "host")
  target_sources(lacuna PRIVATE launch.cpp)
  lacuna_add_kernels(lacuna
    operands/expansion.hip operands/realign.hip operands/tiled_product.hip convert/converter.hip
    convert/groups_general.hip convert/groups_streaming.hip)
endif()
