// lacuna-convert: prunes, compresses and expands the matrices in a file. docs/convert.md is its manual.
#include <csignal>
#include <cstdint>
#include <lacuna/lacuna.hpp>

#include "convert/conversion.hpp"
#include "convert/terminal.hpp"

enum ExitStatus : uint8_t { all_well = 0, could_not_finish = 1, bad_usage_or_input = 2 };

int main(int argc, char** argv) {
  using namespace lacuna::convert;
  try {
    const std::optional<Options> options = parse_command_line(argc, argv);
    const int signal = options ? run_conversion(*options) : 0;
    if (signal == 0) return all_well;
    complain("interrupted, and nothing is written");
    std::signal(signal, SIG_DFL);
    std::raise(signal);  // a shell ends its loop only if the signal has ended the program
  } catch (const lacuna::Error& error) {
    complain(error.what());
    if (error.status() != LACUNA_OUT_OF_MEMORY) return bad_usage_or_input;
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return could_not_finish;
}
