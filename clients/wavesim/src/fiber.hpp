// Stacks for the threads of two blocks, and the switch between them.
#pragma once

namespace wavesim {

inline constexpr int max_block_threads = 1024;
inline constexpr int max_fibers = 2 * max_block_threads;

// A suspended fiber is its stack pointer.
using Context = void*;

// Starts afresh on stack `index`. `entry` must never return.
Context make_fiber(int index, void (*entry)());
// Clears what AddressSanitizer knows of the frames of a fiber that will not be resumed.
void abandon_fiber(int index, Context context);

void switch_context(Context* from, Context to);
// Like switch_context, from the host's stack; returns when a fiber switches to `host`.
void enter_fibers(Context* host, Context first);

}  // namespace wavesim
