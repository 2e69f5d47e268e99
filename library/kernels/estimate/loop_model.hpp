// How long a main loop over tiles takes on NVIDIA's chips, from what it must move and multiply.
#pragma once

#include <cmath>

#include "kernels/family.hpp"

namespace lacuna {

// The time of limits that overlap, though never perfectly: a little more than the largest.
inline double slowest(double a, double b, double c = 0) {
  return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b + c * c * c * c));
}

// Counts that AMD's model goes by too.
double products_per_clock(const KernelSpec& spec, const ChipRates& chip);
double stages_of_split(const Candidate& candidate);  // of the longest
double runs_of_thread(const KernelSpec& spec);       // in the epilogue
double staged_shared_bytes(const KernelSpec& spec);  // that a stage reads and writes, if the block's waves fill it

// What a main loop costs beyond its chip's peak rates.
struct Overheads {
  double start;         // until the first stage is in shared memory
  double per_stage;     // the barriers and bookkeeping of one stage
  double per_chunk;     // for each 16 bytes that a thread copies in a stage
  double per_multiply;  // for each clock of the matrix cores
  double per_shared;    // for each clock of shared memory
  double per_fetch;     // for each clock of the path from L2
  double per_tile;      // between a block's tiles
  double per_slab;      // of the shared epilogue
  double per_run;       // likewise, for each thread
};

// What a family says of its own loop, for one candidate.
struct LoopTerms {
  struct Fetch {
    double lines = 1;      // for each of K, if the operand runs across K
    double cut_bytes = 0;  // that each of those lines then costs more
    double share = 1;      // of the bytes, that count for this block
  };

  Overheads overheads;
  double shared_bytes;  // that a stage reads and writes
  double runs;          // that each thread stores in the shared epilogue
  double slabs;
  double register_epilogue = 0;  // its clocks, if it takes the place of the shared one
  double team_overlap = 0;
  double stage_extra = 0;
  double multiply_factor = 1;
  double fetch_factor = 1;
  Fetch a = {};
  Fetch b = {};
};

// The terms of a loop whose own waves fill the stages.
LoopTerms staged_terms(const KernelSpec& spec, const Overheads& overheads);

double loop_clocks(const Candidate& candidate, const LoopTerms& terms);

}  // namespace lacuna
