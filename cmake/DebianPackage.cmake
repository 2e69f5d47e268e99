# The target `package` makes a .deb of what `cmake --install` installs.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Lacuna project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "The libraries, their headers, and the programs that go with them.")
set(CPACK_STRIP_FILES ON)

# One package for each back end, of which a system holds one.
set(CPACK_PACKAGE_NAME lacuna-${LACUNA_BACKEND})
set(CPACK_DEBIAN_PACKAGE_PROVIDES lacuna)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS lacuna)
set(CPACK_DEBIAN_PACKAGE_REPLACES lacuna)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# lacuna-bench calls it from OpenMP regions, in which the variant that apt would choose starts threads of its own.
if(BUILD_CLIENTS_BENCHMARKS AND BLAS_LIBRARIES MATCHES "openblas")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
endif()
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # also makes the package run ldconfig
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
