// How long a main loop over tiles takes on AMD's chips, whose power limit sets their frequency.
#pragma once

#include "kernels/family.hpp"

namespace lacuna {

// What a main loop costs beyond its chip's rates. These are counts of its compiled code, until a card's times are
// fitted.
struct AmdOverheads {
  double per_stage;      // clocks, in which a block's matrix instructions pause for its barriers and bookkeeping
  double exposed_share;  // of a stage's clocks of LDS, in which they pause too
  double per_run;        // instructions of the epilogue, for each run of a thread
};

// What a family says of its own loop, for one candidate.
struct AmdLoopTerms {
  AmdOverheads overheads;
  double shared_bytes;          // that a stage reads and writes
  double stages_in_flight = 1;  // from memory
  double multiply_factor = 1;
  double fetch_factor = 1;
};

double loop_clocks(const Candidate& candidate, const AmdLoopTerms& terms);

}  // namespace lacuna
