// Stacks for the threads of one block, and the switch between them.
#pragma once

namespace wavesim {

inline constexpr int max_fibers = 1024;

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
