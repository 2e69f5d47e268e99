#include "select/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "select/chip_rates.hpp"
#include "select/occupancy.hpp"
#include "select/realignment.hpp"

namespace lacuna {
namespace {

// What a main loop costs beyond its chip's peak rates, in clocks. Like the constants below, these were fitted to the
// times of every candidate on an H100; AMD's kernels borrow those of `tiled`, whose source they share.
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

constexpr Overheads overheads[] = {
    {3160, 288, 29.1, 2.46, 1.21, 2.77, 892, 364, 643},     // tiled
    {354, 93.8, 28, 8.46, 1.36, 1.65, 3000, 162, 387},      // async
    {1490, 240, 0.834, 0.866, 2.37, 0.241, 805, 468, 669},  // hopper
};

constexpr double cache_latency = 1710;
constexpr double memory_latency = 2520;
constexpr double light_box = 63.9;      // 64 x 64 of the light epilogue
constexpr double smooth_cost = 2.26;    // of an epilogue with an exponential, over one without
constexpr double split_meeting = 1700;  // the fence, the counter and the first read of the partial sums
constexpr double split_read = 212;      // each further one, for each run of a thread
constexpr double late_start = 733;      // of a block that finds no room beside the previous kernel's
constexpr double cluster_start = 62.1;
constexpr double multicast_share = 0.241;  // of its bytes, for a box that two blocks share
constexpr double short_line_bytes = 27;    // what each line of a tile costs beyond its own bytes
constexpr double crowding = 0.0304;        // blocks placed early may share a unit while others idle
constexpr double idle_help = 0.0585;       // the share of a round's idle units that the others gain in speed
constexpr double narrow_cost = 3.38;       // of gathering a chunk by elements, where wide loads need alignment
constexpr double widening_cost = 4.9;
constexpr double promotion_cost = 1.15;    // of Hopper's FP8 sums, moved to f32 after every stage
constexpr double overlap_share = 0.552;    // of an epilogue that another block or team hides
constexpr double stores_per_clock = 22.3;  // bytes, from one unit
constexpr double all_cache_share = 0.602;  // of the units' paths that L2 can feed at once
constexpr double read_share = 1;           // of the memory's peak
constexpr double write_rate = 7.65;        // likewise; the cache takes what a small product writes
constexpr double read_piece_bytes = 38.7;  // what each piece of a line costs beyond its own bytes
constexpr double write_piece_bytes = 479;
constexpr double mixed_traffic = 1.24;  // of reads beside writes, over one after the other
constexpr double ragged_cost = 8.4;     // of storing by elements
constexpr double prefetch_share = 1;    // of what is prefetched, that no longer waits for memory
constexpr double realign_start = 3060;
constexpr double realign_per_clock = 7.99;  // bytes, by one unit

// Of limits that overlap, though never perfectly: a little more than the largest.
double slowest(double a, double b, double c = 0) {
  return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b + c * c * c * c));
}

// The clocks of one launch.
double launch_clocks(const Shape& shape, const KernelSpec& spec, int splits, const DeviceTraits& device) {
  const ChipRates chip = rates_of(device.chip);
  const Overheads& loop = overheads[static_cast<int>(spec.family)];
  const auto& [tile, waves, stages, most_blocks, teams] = spec.tiling;
  const bool is_hopper = spec.family == Family::hopper;
  const double stored = stored_bytes(spec.operands);
  const double multiplied = multiplied_bytes(spec.operands);
  const double units = device.compute_units;

  // How the blocks fill the device.
  const double blocks = 1.0 * blocks_for(shape, spec) * splits;
  const double resident = resident_blocks(spec, device);
  const double rounds = std::ceil(blocks / resident);
  const double fullest = std::ceil(blocks / units);
  const double crowd =
      resident > units && starts_early(device) ? crowding * std::min(blocks / units, 1.0) / fullest : 0;
  const double per_unit = fullest - idle_help * (fullest - blocks / units) + crowd;
  const double depth = std::min<double>(
      shape.k, spec.split_unit() * ceil_div<int64_t>(ceil_div<int64_t>(shape.k, spec.split_unit()), splits));
  const double steps = std::ceil(depth / tile.k);
  const double rows = std::min<double>(shape.m, tile.m);
  const double cols = std::min<double>(shape.n, tile.n);

  // What one stage asks of its unit's matrix cores, shared memory and path from L2.
  const double multiply = 1.0 * tile.m * tile.n * tile.k /
                          (chip.products * (multiplied == 1 ? chip.eight_bit_gain : 1)) *
                          (is_hopper && is_fp8(shape.a_type) ? promotion_cost : 1);
  const double reads = is_hopper ? spec.values_bytes() + tile.m / 64.0 * spec.b_bytes()
                                 : (waves.n + 1.0) * spec.values_bytes() + (waves.m + 1.0) * spec.b_bytes();
  const double b_lines = spec.b_along_k ? cols : tile.k * (is_hopper ? tile.n * stored / spec.panel_line_bytes() : 1);
  const double a_bytes = rows * (tile.k * structured_bytes(stored) + short_line_bytes);
  const double b_bytes = cols * tile.k * stored + b_lines * short_line_bytes;
  const double fetch = (a_bytes * (spec.multicast == Multicast::a ? multicast_share : 1) +
                        b_bytes * (spec.multicast == Multicast::b ? multicast_share : 1)) /
                       chip.cache_per_clock * (spec.chip == Chip::sm80 && !shape.aligned() ? narrow_cost : 1) *
                       (multiplied > stored ? widening_cost : 1);
  const double busy =
      slowest(multiply * loop.per_multiply, reads / chip.shared_per_clock * loop.per_shared, fetch * loop.per_fetch);

  // What a block cannot do faster even with its unit to itself: issue a stage, and wait for the loads that are ahead.
  const double inputs = (shape.m * structured_bytes(stored) + shape.n * stored) * shape.k * shape.batch;
  const double latency = inputs < device.cache_bytes / 6.0 ? cache_latency : memory_latency;
  const double issue = loop.per_stage + loop.per_chunk * spec.stage_bytes() / 16 / spec.threads();
  const double waits = std::max(steps - stages, 0.0) * latency / std::max(stages - 1, 1);
  // What all units share. Memory is slower where a tile takes only a short piece of each line.
  const double memory_per_clock = device.memory_gbps / device.clock_ghz;
  const double prefetched =
      1.0 * prefetched_k(shape.m, shape.n, shape.k, stored, device) / std::max<int64_t>(shape.k, 1);
  const double piece = stored * (shape.m > 2 * shape.n ? tile.k / 2 : spec.b_along_k ? tile.k : tile.n);
  const double reading =
      inputs * (1 - prefetch_share * prefetched) * (1 + read_piece_bytes / piece) / memory_per_clock / read_share;
  const double cache = blocks * steps * fetch / (all_cache_share * units);
  const double main_loop =
      slowest(slowest(per_unit * steps * busy, rounds * steps * issue, rounds * waits), reading, cache);

  // The epilogue, of which all but the last can run beside another block's or team's main loop.
  const bool overlaps = teams > 1 || resident > units;
  const double finishers = is_hopper ? 128 * waves.m : spec.threads();
  const double runs = std::ceil(tile.m * tile.n / 8 / finishers);
  const double slabs = is_hopper ? 8 * runs / (std::gcd(tile.n, 64) / 2) : 1.0 * tile.m / spec.slab_rows();
  const double activation = shape.smooth_activation ? smooth_cost : 1;
  const double shared_epilogue = slabs * loop.per_slab + runs * loop.per_run * (shape.smooth_activation ? 1.5 : 1);
  const double light_epilogue =
      runs / 8 * size_of(shape.d_type) * light_box * (shape.m % 8 != 0 && shape.n % 8 != 0 ? ragged_cost : activation);
  const double instructions = splits > 1 ? shared_epilogue + split_meeting + runs * (loop.per_run + splits * split_read)
                              : is_hopper && shape.light_epilogue ? light_epilogue
                                                                  : shared_epilogue;
  const double output = rows * cols * size_of(shape.d_type);
  const double writing = 1.0 * shape.m * shape.n * shape.batch * size_of(shape.d_type) *
                         (1 + write_piece_bytes / spec.cluster_tile().n) / memory_per_clock / write_rate;
  const double epilogue =
      loop.per_tile +
      slowest(instructions, output / stores_per_clock * std::min(fullest, resident / units), writing / rounds);
  const double hidden = overlaps ? overlap_share * std::min(epilogue, main_loop / rounds) : 0;
  const double work = main_loop + epilogue + (rounds - 1) * (epilogue - hidden);

  const bool finds_room = resident > units || 2 * blocks <= units;
  return loop.start + (finds_room ? 0 : late_start) + (spec.multicast != Multicast::none ? cluster_start : 0) +
         slowest(work, (reading + writing) * (overlaps ? mixed_traffic : 1));
}

}  // namespace

double estimated_us(const Shape& shape, const KernelSpec& spec, int splits, const DeviceTraits& device) {
  const double clocks_per_us = 1000 * device.clock_ghz;
  const auto plan =
      spec.family == Family::tiled || shape.aligned() ? std::nullopt : realignment_of(shape, spec, splits);
  if (!plan) return launch_clocks(shape, spec, splits, device) / clocks_per_us;

  Shape pass = shape;
  pass.n = plan->pass_cols;
  pass.values_aligned = pass.positions_aligned = pass.b_aligned = true;
  const double passes = ceil_div(shape.n, pass.n);
  const double copied = plan->values_bytes + plan->positions_bytes + passes * plan->b_bytes;
  return (passes * (realign_start + launch_clocks(pass, spec, splits, device)) +
          copied / (realign_per_clock * device.compute_units)) /
         clocks_per_us;
}

}  // namespace lacuna
