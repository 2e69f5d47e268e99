// AMD's rows of the catalogue for 2:4 in 8 and 16 bits.
#pragma once

#include "select/catalog_row.hpp"

namespace lacuna::catalog_rows {

// clang-format off
inline constexpr Row amd_rows[] = {
    //                        tile M, N, K     waves M, N, K  stages, blocks, teams
    // MI200. A is expanded in registers, so a wave's tile is wide: each expansion serves many columns.
    {gfx90a,  tiled, main,   {{256, 128,  64}, {4, 1, 1}, 1, 1}},
    {gfx90a,  tiled, main,   {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {gfx90a,  tiled, rare,   {{ 64,  64,  64}, {4, 1, 1}, 1, 2}},
    {gfx90a,  tiled, rare,   {{ 64,  16, 128}, {4, 1, 1}, 1, 2}},
    {gfx90a,  tiled, main,   {{ 16,  64, 128}, {1, 2, 2}, 1, 3}},
    {gfx90a,  tiled, main,   {{ 16,  16, 256}, {1, 1, 4}, 1, 4}},
    // MI300. Only waves of 128 x 128 read little enough of the LDS to keep the sparse instruction fed.
    {gfx942,  tiled, common, {{256, 256,  64}, {2, 2, 1}, 1, 1}},
    {gfx942,  tiled, rare,   {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {gfx942,  tiled, main,   {{ 64,  64, 128}, {2, 1, 2}, 1, 2}},
    {gfx942,  tiled, rare,   {{ 64,  16, 256}, {2, 1, 2}, 1, 2}},
    {gfx942,  tiled, main,   {{ 16,  64, 128}, {1, 2, 2}, 1, 3}},
    {gfx942,  tiled, common, {{ 16,  16, 256}, {1, 1, 4}, 1, 4}},
    // MI350. Its larger LDS lets the thin tiles go deeper, and keep more loads in flight.
    {gfx950,  tiled, common, {{256, 256,  64}, {2, 2, 1}, 1, 1}},
    {gfx950,  tiled, rare,   {{128, 128,  64}, {2, 2, 1}, 1, 2}},
    {gfx950,  tiled, main,   {{ 64,  64, 128}, {2, 1, 2}, 1, 3}},
    {gfx950,  tiled, rare,   {{ 64,  16, 256}, {2, 1, 2}, 1, 3}},
    {gfx950,  tiled, main,   {{ 16,  64, 256}, {1, 1, 4}, 1, 3}},
    {gfx950,  tiled, common, {{ 16,  16, 512}, {1, 1, 4}, 1, 4}},
    // RDNA 3. Both halves of a wave hold the whole of A and B, which leaves registers for small wave tiles only.
    {gfx1100, tiled, main,   {{128, 128,  64}, {4, 2, 1}, 1, 1}},
    {gfx1100, tiled, rare,   {{ 64,  64,  64}, {2, 2, 1}, 1, 2}},
    {gfx1100, tiled, rare,   {{ 64,  16, 128}, {4, 1, 2}, 1, 2}},
    {gfx1100, tiled, main,   {{ 16,  64, 128}, {1, 1, 4}, 1, 3}},
    {gfx1100, tiled, main,   {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    // RDNA 4. A wave has 256 registers at most, half of them for a 64 x 64 tile.
    {gfx12,   tiled, common, {{256, 128,  64}, {4, 2, 1}, 1, 1}},
    {gfx12,   tiled, rare,   {{128,  64,  64}, {2, 2, 1}, 1, 2}},
    {gfx12,   tiled, main,   {{ 32,  32, 128}, {1, 1, 4}, 1, 4}},
    {gfx12,   tiled, rare,   {{ 64,  16, 128}, {2, 1, 2}, 1, 4}},
    {gfx12,   tiled, main,   {{ 16,  64, 128}, {1, 1, 4}, 1, 3}},
    {gfx12,   tiled, common, {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
};
// clang-format on

}  // namespace lacuna::catalog_rows
