# lacuna-test's comparisons with other libraries.
target_sources(lacuna-test PRIVATE sparse_peers_test.cpp)
target_link_libraries(lacuna-test PRIVATE lacuna_clients_peers)
