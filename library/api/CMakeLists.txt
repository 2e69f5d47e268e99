target_sources(lacuna PRIVATE
  arrays.cpp barrier.cpp conversions.cpp epilogue.cpp handle.cpp kernels.cpp names.cpp products.cpp routes.cpp sparse.cpp
  structs.cpp transforms.cpp unstructured.cpp updates.cpp validation.cpp views.cpp)
