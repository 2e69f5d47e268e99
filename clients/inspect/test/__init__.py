"""The tests of the checks. LACUNA_LLVM_TOOLS names the folder of clang++ and LLVM's tools."""
