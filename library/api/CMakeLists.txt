target_sources(lacuna PRIVATE
  compact.cpp conversions.cpp epilogue.cpp handle.cpp kernels.cpp products.cpp routes.cpp sparse.cpp status.cpp
  structs.cpp structured.cpp training.cpp unstructured.cpp views.cpp)
