// Ctrl-C and its like end a sweep between two timings, so that its files can still be written.
#pragma once

namespace lacuna::clients::bench {

// It is no std::exception, since those are caught as the failure of one row.
struct Interrupted {};

// From now on such a signal is only noted. One that comes over a second after the first ends the process at once.
void catch_interrupts();
// Throws Interrupted if one was noted.
void stop_if_interrupted();
// Ends the process by the noted signal, if there is one, so that a shell stops its script too.
void end_if_interrupted();

}  // namespace lacuna::clients::bench
