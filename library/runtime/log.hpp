// LACUNA_LOG_FILE: each product and 2:4 conversion as the lacuna-bench command that repeats it.
#pragma once

#include <lacuna/lacuna.h>

#include <memory>
#include <string>

#include "api/views.hpp"

namespace lacuna {

class Log {
 public:
  // Null unless the variable names a file.
  static std::unique_ptr<Log> from_environment();
  explicit Log(const char* path);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  void spmm(const lacuna_sparse_s& a, const Operand& b, const Operand& d, const Epilogue& epilogue);
  void gemm(const Operand& a, const Operand& b, const Operand& d, const Epilogue& epilogue);
  // function is "prune", "check", "compress" or "expand".
  void conversion(const char* function, const Operand& dense, lacuna_prune prune = LACUNA_PRUNE_STRIP);

 private:
  void write(const std::string& command) const;

  int file_;  // a descriptor, since a forked child would write again what a stream had buffered
};

}  // namespace lacuna
