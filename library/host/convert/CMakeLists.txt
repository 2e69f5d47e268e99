target_sources(lacuna PRIVATE bands.cpp inspect.cpp selector.cpp sort.cpp validate.cpp values.cpp write.cpp)
