// The header of a safetensors file that is being written.
#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "io/tensor.hpp"

namespace lacuna::io {

// What one tensor adds to a header.
struct Entries {
  std::vector<Array> arrays;
  Metadata description;
  std::set<std::string> names;
};

// Both refuse a name that is taken or is not UTF-8.
Entries entries_of(const Tensor& tensor, const std::set<std::string>& taken);
void add_users_metadata(const std::string& key, const std::string& value, Metadata& metadata);

// The arrays' data follows in their order. Refuses a header that is past the reader's limits.
std::string compose_header(const Metadata& metadata, const std::list<Array>& arrays);
// Refuses what the calls above would.
void check_header_of(const Contents& contents);

}  // namespace lacuna::io
