#include "runtime/parcels.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace lacuna {
namespace {

bool can_deal_out(const Device& device, const Matrix& matrix, int64_t entries) {
  const auto [rows, cols, batch] = matrix.extents;
  return !device.is_host() && entries > 0 && batch == 1 && has_compact_form(matrix.type) &&
         std::max({rows, cols, entries / 2}) < Parcel::is_open;
}

// Short parcels end soonest while all of them run at once. Long ones have fewer starts to wait for.
int steps_for(const Device& device, const Matrix& matrix, int64_t entries, int64_t n) {
  constexpr double line_bytes = 128;        // of B, that a parcel's lanes load together
  constexpr double resident_parcels = 128;  // of a compute unit
  const double lines = std::max(static_cast<double>(n) * size_of(matrix.type) / line_bytes, 1.0);
  const double steps_of_each = static_cast<double>(entries) * lines / resident_parcels / device.info().compute_units;
  if (steps_of_each <= 8) return 8;
  return steps_of_each <= 64 ? 16 : 32;
}

class Dealer {
 public:
  explicit Dealer(uint32_t steps) : steps_(steps) {}

  void add(const LongRow& row) {
    const uint32_t entries = row.end - row.first_entry;
    if (entries > steps_ * bundle_parcels) {
      long_rows.push_back(row);
      room_ = 0;
    } else if (entries <= steps_) {
      if (room_ < std::max(entries, 1U)) begin_parcel(row.row, row.first_entry);
      take(entries);
      if (entries == 0) --room_;
      parcels.back().ends |= 1U << (steps_ - room_ - 1);
    } else {
      add_in_parts(row, entries);
    }
  }

  std::vector<Parcel> parcels;
  std::vector<LongRow> long_rows;

 private:
  void add_in_parts(const LongRow& row, uint32_t entries) {
    const auto left_in_bundle = static_cast<uint32_t>(-parcels.size() % bundle_parcels);
    if (entries > room_ + left_in_bundle * steps_) {
      parcels.resize(parcels.size() + left_in_bundle);
      room_ = 0;
    }
    if (room_ == 0) begin_parcel(row.row, row.first_entry);
    parcels.back().row_and_flags |= Parcel::is_open;
    for (entries -= take(room_); entries > 0; entries -= take(std::min(entries, steps_))) {
      begin_parcel(row.row | Parcel::continues, row.end - entries);
    }
    room_ = 0;
  }

  void begin_parcel(uint32_t row_and_flags, uint32_t first_entry) {
    parcels.push_back({row_and_flags, first_entry, 0, 0});
    room_ = steps_;
  }

  uint32_t take(uint32_t entries) {
    parcels.back().takes |= static_cast<uint32_t>(((uint64_t{1} << entries) - 1) << (steps_ - room_));
    room_ -= entries;
    return entries;
  }

  uint32_t steps_;
  uint32_t room_ = 0;  // in the last parcel
};

}  // namespace

ParcelCounts expected_counts(const Device& device, const Matrix& matrix, const Packing& packing, int64_t n) {
  if (!can_deal_out(device, matrix, packing.terms)) return {};
  const int steps = steps_for(device, matrix, packing.terms, n);
  const int64_t rows = matrix.extents.rows;
  const auto entries = static_cast<int>(packing.terms);
  const auto longest_row = static_cast<int>(std::min(packing.heaviest_band, matrix.extents.cols));
  if (packing.terms > rows * steps * bundle_parcels) return {steps, 0, static_cast<int>(rows), entries, longest_row};
  // A row leaves about a step unused.
  return {steps, static_cast<int>(ceil_div<int64_t>(packing.terms + rows, steps)), 0, 0, longest_row};
}

OwnedParcels deal_out(Device& device, const Matrix& matrix, int64_t n, int64_t most_bytes) {
  const auto* csr = std::get_if<Csr>(&matrix.arrays);
  if (csr == nullptr || !can_deal_out(device, matrix, csr->entries)) return {};
  const int64_t rows = matrix.extents.rows;
  std::vector<std::byte> copied((rows + 1) * csr->offsets.bytes());
  device.copy(copied.data(), csr->offsets.data, copied.size());
  Indices offsets = csr->offsets;
  offsets.data = copied.data();
  const auto offset_of = [&](uint32_t row) { return static_cast<uint32_t>(offsets.at(0, row)); };

  ParcelCounts counts{.steps = steps_for(device, matrix, csr->entries, n)};
  Dealer dealer(counts.steps);
  for (uint32_t row = 0; row < rows; ++row) dealer.add({row, offset_of(row), offset_of(row + 1)});
  counts.parcels = static_cast<int>(dealer.parcels.size());
  counts.long_rows = static_cast<int>(dealer.long_rows.size());
  for (const LongRow& row : dealer.long_rows) {
    const auto entries = static_cast<int>(row.end - row.first_entry);
    counts.long_entries += entries;
    counts.longest_row = std::max(counts.longest_row, entries);
  }

  dealer.parcels.resize(round_up<int64_t>(counts.parcels, bundle_parcels));
  const auto of_parcels = std::as_bytes(std::span(dealer.parcels));
  const auto of_long_rows = std::as_bytes(std::span(dealer.long_rows));
  const int64_t bytes = std::ssize(of_parcels) + std::ssize(of_long_rows);
  if (bytes > most_bytes) return {};
  OwnedParcels dealt{.view = {.counts = counts}, .memory = allocate_buffer(device.memory(), bytes), .bytes = bytes};
  const auto upload = [&](std::span<const std::byte> from, size_t offset) {
    if (!from.empty()) device.copy(dealt.memory.get() + offset, from.data(), from.size());
    return dealt.memory.get() + offset;
  };
  dealt.view.parcels = reinterpret_cast<const Parcel*>(upload(of_parcels, 0));
  dealt.view.long_rows = reinterpret_cast<const LongRow*>(upload(of_long_rows, of_parcels.size()));
  return dealt;
}

}  // namespace lacuna
