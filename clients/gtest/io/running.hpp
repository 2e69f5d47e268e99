// Runs lacuna-convert as a user does, in the test's folder.
#pragma once

#include <sys/wait.h>

#include <cstdlib>

#include "files.hpp"

namespace lacuna::clients {

using testing::ContainsRegex;
using testing::UnorderedElementsAre;

inline const std::string weights = bytes_of<float>({1, -4, 3, 2, 0, 0, 0, 10});
inline const Values pruned_weights{0, -4, 3, 0, 0, 0, 0, 10};

inline RawArray matrix(const std::string& name) { return {name, "F32", "[2, 4]", weights}; }

template <class Base>
class Running : public Base {
 protected:
  // As a shell gives it: 128 and its number for a signal.
  int convert(const std::string& arguments, const std::string& before = "") {
    const std::string command =
        "cd '" + this->folder.string() + "'; " + before + " " LACUNA_CONVERT " " + arguments + " >out 2>err";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    out = read_file(this->path("out"));
    err = read_file(this->path("err"));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

  [[nodiscard]] File open(const std::string& name) const { return File(this->path(name)); }

  [[nodiscard]] std::vector<std::string> sparse_tensors(const std::string& name) const {
    const File file = open(name);
    std::vector<std::string> names = tensor_names(file);
    std::erase_if(names,
                  [&](const std::string& tensor) { return file.tensor(tensor.c_str()).format == LACUNA_FORMAT_DENSE; });
    return names;
  }

  // Converts a checkpoint of these arrays to 2:4, from in.safetensors to out.safetensors.
  int convert_arrays(const std::vector<RawArray>& arrays, const std::string& flags = "") {
    this->write("in.safetensors", safetensors(arrays));
    std::filesystem::remove(this->path("out.safetensors"));
    return convert("in.safetensors out.safetensors --to 2:4 " + flags);
  }

  std::string out;
  std::string err;
};

using Convert = Running<Files>;
using ConvertPublicFiles = Running<PublicFiles>;

}  // namespace lacuna::clients
