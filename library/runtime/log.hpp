// LACUNA_LOG_FILE: each product and 2:4 conversion as the lacuna-bench command that repeats it.
#pragma once

#include <lacuna/lacuna.h>

#include <memory>
#include <string>

#include "common/files.hpp"
#include "runtime/sparse.hpp"

namespace lacuna {

class Log {
 public:
  // Returns null unless the variable names a file.
  static std::unique_ptr<Log> from_environment();
  explicit Log(const char* path);

  void spmm(const lacuna_sparse_s& a, const Operand& b, const Operand& d, const Epilogue& epilogue,
            const Call& call = {});
  void sddmm(const Operand& a, const Operand& b, const lacuna_sparse_s& pattern, const Operand& values,
             const Epilogue& epilogue);
  void grouped(const lacuna_sparse_s& a, Operand b, Operand d, const Epilogue& epilogue);
  void gemm(const Operand& a, const Operand& b, const Operand& d, const Epilogue& epilogue);
  // function is "prune", "check", "compress" or "expand".
  void conversion(const char* function, const Operand& dense, lacuna_prune prune = LACUNA_PRUNE_STRIP);

 private:
  void write(const std::string& command) const;

  Descriptor file_;  // not a stream, whose buffer a forked child would write again
};

}  // namespace lacuna
