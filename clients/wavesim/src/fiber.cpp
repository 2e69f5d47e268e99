#include "fiber.hpp"

#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>

#include <cstddef>

#include "fault.hpp"

namespace wavesim {
namespace {

constexpr size_t page_bytes = 4096;
constexpr size_t cache_line_bytes = 64;
// An odd number of pages, so that the stacks spread over the sets of the TLB. The lowest is a guard.
constexpr size_t stack_bytes = 65 * page_bytes;
constexpr size_t arena_bytes = max_fibers * stack_bytes;

std::byte* map_stacks() {
  void* memory = mmap(nullptr, arena_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw Fault("no memory for the threads' stacks");
  auto* stacks = static_cast<std::byte*>(memory);
  for (size_t guard = 0; guard < arena_bytes; guard += stack_bytes) mprotect(stacks + guard, page_bytes, PROT_NONE);
  return stacks;
}

std::byte* arena() {
  static std::byte* const stacks = map_stacks();
  return stacks;
}

// Staggered, or the same variable of all lanes would fall into one set of the cache.
std::byte* stack_top(size_t index) {
  return arena() + (index + 1) * stack_bytes - index * cache_line_bytes % page_bytes;
}

// What switch_context pops, and then the null return address at which a backtrace stops.
struct FirstFrame {
  void* saved_registers[6];
  void (*entry)();
  void* return_address;
};

}  // namespace

Context make_fiber(int index, void (*entry)()) {
  auto* frame = reinterpret_cast<FirstFrame*>(stack_top(index)) - 1;
  *frame = {.saved_registers = {}, .entry = entry, .return_address = nullptr};
  return frame;
}

void abandon_fiber(int index, Context context) {
  __asan_unpoison_memory_region(context, stack_top(index) - static_cast<std::byte*>(context));
}

// x86-64 System V. swapcontext would cost a system call for the signal mask.
[[gnu::naked, gnu::noinline]] void switch_context(Context* /*from*/, Context /*to*/) {
  asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
      "mov %rsp, (%rdi); mov %rsi, %rsp;"
      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

// To AddressSanitizer the whole arena is one fiber, so that a switch from lane to lane needs no annotation.
void enter_fibers(Context* host, Context first) {
  static void* arena_fake_stack = nullptr;
  void* host_fake_stack = nullptr;
  const void* host_bottom = nullptr;
  size_t host_bytes = 0;
  __sanitizer_start_switch_fiber(&host_fake_stack, arena(), arena_bytes);
  __sanitizer_finish_switch_fiber(arena_fake_stack, &host_bottom, &host_bytes);
  switch_context(host, first);
  __sanitizer_start_switch_fiber(&arena_fake_stack, host_bottom, host_bytes);
  __sanitizer_finish_switch_fiber(host_fake_stack, nullptr, nullptr);
}

}  // namespace wavesim
