// NVIDIA's rows of the catalogue.
#pragma once

#include "select/catalog_row.hpp"

namespace lacuna::catalog_rows {

// clang-format off
inline constexpr Row nvidia_rows[] = {
    //                        tile M, N, K     waves M, N, K  stages, blocks, teams
    // Every NVIDIA GPU.
    {sm80,    tiled, main,   {{256, 128,  64}, {4, 2, 1}, 1, 1}},
    {sm80,    tiled, rare,   {{128,  64,  64}, {2, 2, 1}, 1, 3}},
    {sm80,    tiled, main,   {{ 64,  32, 128}, {2, 1, 4}, 1, 2}},
    {sm80,    tiled, rare,   {{ 64,  16, 256}, {2, 1, 4}, 1, 2}},
    {sm80,    tiled, main,   {{ 16,  64, 128}, {1, 2, 4}, 1, 2}},
    {sm80,    tiled, rare,   {{ 16,  16, 256}, {1, 1, 8}, 1, 2}},
    {sm80,    async, main,   {{128, 128,  64}, {2, 2, 1}, 3, 2}},
    {sm80,    async, main,   {{ 64,  64, 128}, {2, 2, 2}, 3, 2}},
    {sm80,    async, main,   {{ 64,  16, 512}, {2, 1, 4}, 2, 2}},
    {sm80,    async, main,   {{ 32,  16, 512}, {1, 1, 8}, 3, 2}},
    {sm80,    async, main,   {{ 16,  64, 128}, {1, 2, 4}, 5, 2}},
    {sm80,    async, main,   {{ 16,  32, 256}, {1, 1, 8}, 4, 2}},
    {sm80,    async, main,   {{ 16,  16, 512}, {1, 1, 8}, 4, 2}},
    {sm80,    async, main,   {{ 16,  16, 128}, {1, 1, 4}, 4, 4}},
    {sm80,    async, main,   {{ 16,   8, 512}, {1, 1, 8}, 6, 2}},
    // Hopper. Many widths, because a product of a few microseconds is one round of tiles, and should fill the chip.
    // Those that leave half an SM free let the next kernel's blocks get ready beside them.
    {sm90,    hopper, main,   {{256, 192,  64}, {2, 1, 1}, 4, 1}},
    {sm90,    hopper, main,   {{256, 192,  64}, {2, 1, 1}, 4, 1}, Multicast::a},
    {sm90,    hopper, main,   {{256, 192,  64}, {2, 1, 1}, 4, 1}, Multicast::b},
    {sm90,    hopper, common, {{256, 128,  64}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, common, {{256, 128,  64}, {2, 1, 1}, 5, 1}, Multicast::a},
    {sm90,    hopper, main,   {{128, 208,  64}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, main,   {{128, 208,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {sm90,    hopper, common, {{128, 192,  64}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, common, {{128, 192,  64}, {2, 1, 1}, 5, 1}, Multicast::b},
    {sm90,    hopper, main,   {{128, 192,  64}, {1, 1, 1}, 5, 1, 2}},
    {sm90,    hopper, main,   {{128, 192,  64}, {1, 1, 1}, 5, 1, 2}, Multicast::b},
    {sm90,    hopper, main,   {{128, 128,  64}, {1, 1, 1}, 7, 1, 2}},
    {sm90,    hopper, main,   {{128, 128,  64}, {1, 1, 1}, 7, 1, 2}, Multicast::b},
    {sm90,    hopper, main,   {{128, 128,  64}, {1, 1, 1}, 3, 2}},
    {sm90,    hopper, rare,   {{128, 128,  64}, {2, 1, 1}, 7, 1}},
    {sm90,    hopper, main,   {{128, 128, 128}, {2, 1, 1}, 3, 1}},
    {sm90,    hopper, main,   {{128, 112, 128}, {2, 1, 1}, 4, 1}},
    {sm90,    hopper, main,   {{128,  96, 128}, {2, 1, 1}, 4, 1}},
    {sm90,    hopper, main,   {{128,  64, 128}, {2, 1, 1}, 5, 1}},
    {sm90,    hopper, common, {{ 64, 128,  64}, {1, 1, 1}, 4, 2}},
    {sm90,    hopper, main,   {{ 64, 128, 128}, {1, 1, 1}, 5, 2}},
    {sm90,    hopper, main,   {{ 64,  96, 128}, {1, 1, 1}, 6, 2}},
    {sm90,    hopper, rare,   {{ 64,  64,  64}, {1, 1, 1}, 7, 2}},
    {sm90,    hopper, main,   {{ 64,  64, 128}, {1, 1, 1}, 3, 2}},
    {sm90,    hopper, main,   {{ 64,  64, 128}, {1, 1, 1}, 8, 2}},
    {sm90,    hopper, main,   {{ 64,  32, 128}, {1, 1, 1}, 5, 2}},
    {sm90,    hopper, main,   {{ 64,  32, 128}, {1, 1, 1}, 10, 2}},
    {sm90,    hopper, common, {{ 64,  32,  64}, {1, 1, 1}, 10, 2}},
    {sm90,    hopper, main,   {{ 64,  16, 128}, {1, 1, 1}, 7, 2}},
    {sm90,    hopper, common, {{ 64,  16,  64}, {1, 1, 1}, 10, 2}},
};
// clang-format on

}  // namespace lacuna::catalog_rows
