"""The analyses of loops and paths, on short listings whose answers can be read off."""

import unittest

from control_flow import can_skip
from epilogue import epilogue_instructions
from loops import main_loop
from pipeline import bytes_of_a_in_flight, drains_before_barrier, load_cover
from start import scalar_waits
from test.tools import listing

LOAD = "global_load_dwordx4 v[8:11], v[6:7], off"
WAIT = "s_waitcnt vmcnt(0)"
MULTIPLIES = [f"v_smfmac_f32_16x16x32_f16 a[{4 * i}:{4 * i + 3}], v[0:1], v[2:5], v12" for i in range(8)]
MULTIPLY = MULTIPLIES[0]


class MainLoop(unittest.TestCase):
    def test_is_neither_the_guarded_loop_nor_the_outer_one(self) -> None:
        code = listing("s_nop 0",
                       "s_cbranch_execz 3", "global_load_ushort v0, v[6:7], off", MULTIPLY, "s_cbranch_scc1 1",
                       LOAD, MULTIPLY, "s_cbranch_scc1 5",
                       "s_cbranch_scc1 0", "s_endpgm")
        self.assertEqual(main_loop(code), code[5:8])

    def test_is_not_the_epilogue(self) -> None:
        code = listing(LOAD, "s_cbranch_execz 2", MULTIPLY, "s_cbranch_scc1 0",
                       LOAD, "v_fma_f32 v0, v1, v2, v3", "s_cbranch_scc1 4", "s_endpgm")
        self.assertEqual(main_loop(code), code[:4])

    def test_leaves_out_a_loop_for_an_edge(self) -> None:
        code = listing(LOAD, "s_cbranch_execz 5", "global_load_ubyte v0, v[6:7], off", WAIT, "s_cbranch_execnz 2",
                       MULTIPLY, "s_cbranch_scc1 0", "s_endpgm")
        self.assertEqual(main_loop(code), code[:2] + code[5:7])

    def test_block_out_of_line_is_no_loop(self) -> None:
        self.assertEqual(main_loop(listing("s_branch 3", MULTIPLY, "s_endpgm", LOAD, "s_branch 1")), [])


class Paths(unittest.TestCase):
    def test_branch_around_a_step(self) -> None:
        for destination, skips in ((2, False), (3, True)):
            code = listing("first", f"s_cbranch_scc1 {destination}", "step", "last")
            self.assertEqual(can_skip(code, ("step",), after="first", before="last"), skips)

    def test_steps_count_only_in_order(self) -> None:
        code = listing("first", "wait", "write_back", "last")
        self.assertFalse(can_skip(code, ("wait", "write_back"), after="first", before="last"))
        self.assertTrue(can_skip(code, ("write_back", "wait"), after="first", before="last"))


class Pipeline(unittest.TestCase):
    def test_load_cover(self) -> None:
        self.assertEqual(load_cover(listing(WAIT, LOAD, *MULTIPLIES)), 1)
        self.assertEqual(load_cover(listing(LOAD, WAIT, *MULTIPLIES)), 0)
        self.assertEqual(load_cover(listing(WAIT, LOAD, *MULTIPLIES[:6], LOAD, *MULTIPLIES[6:])), 0.25)
        self.assertEqual(load_cover(listing(LOAD, "s_waitcnt vmcnt(1)", *MULTIPLIES)), 1)

    def test_waits_of_gfx12(self) -> None:
        for wait, cover in (("s_wait_loadcnt 0x0", 0), ("s_wait_loadcnt 0x1", 1),
                            ("s_wait_loadcnt_dscnt 0x1", 0), ("s_wait_loadcnt_dscnt 0x100", 1)):
            self.assertEqual(load_cover(listing(LOAD, wait, *MULTIPLIES)), cover, wait)

    def test_drain(self) -> None:
        for barrier in ("s_barrier", "s_barrier_signal -1"):
            self.assertTrue(drains_before_barrier(listing(LOAD, WAIT, barrier, *MULTIPLIES, barrier)))
            self.assertFalse(drains_before_barrier(listing(WAIT, LOAD, barrier, *MULTIPLIES, barrier)))
        self.assertTrue(drains_before_barrier(listing("s_barrier", *MULTIPLIES, LOAD, WAIT)))
        self.assertFalse(drains_before_barrier(listing(LOAD, "s_waitcnt vmcnt(1)", "s_barrier", *MULTIPLIES)))

    def test_wait_after_a_stage_is_no_drain(self) -> None:
        for stages_in_a_turn in (1, 2, 3):
            self.assertFalse(drains_before_barrier(listing(*[LOAD, *MULTIPLIES, WAIT, "s_barrier"] * stages_in_a_turn)))

    def test_bytes_of_a_in_flight(self) -> None:
        def stage(first: int, wait: int) -> list[str]:
            values, positions, b = f"v[{first}:{first + 3}]", f"v{first + 4}", f"v[{first + 8}:{first + 11}]"
            return [f"s_waitcnt vmcnt({wait})", f"v_lshrrev_b32_e32 v2, 8, {positions}",
                    f"v_smfmac_f32_16x16x32_f16 a[0:3], v[{first}:{first + 1}], {b}, v2",
                    f"global_load_dwordx4 {values}, v[0:1], off", f"global_load_dword {positions}, v[0:1], off",
                    f"global_load_dwordx4 {b}, v[0:1], off"]

        self.assertEqual(bytes_of_a_in_flight(listing(*stage(20, 6), *stage(40, 6), *stage(60, 6))), 2 * 20)
        self.assertEqual(bytes_of_a_in_flight(listing(*stage(20, 6), *stage(40, 2), *stage(60, 6))), 4)
        self.assertEqual(bytes_of_a_in_flight(listing(*stage(20, 0))), 0)

    def test_bytes_of_a_bitmap_in_flight(self) -> None:
        def stage(first: int) -> list[str]:
            values = [f"global_load_dwordx4 v[{first + 4 * i}:{first + 4 * i + 3}], v[2:3], off" for i in range(5)]
            return ["s_waitcnt vmcnt(6)", MULTIPLY, "v_bcnt_u32_b32 v1, v4, 0",
                    "v_lshl_add_u64 v[2:3], v[0:1], 1, s[0:1]", *values, LOAD]

        self.assertEqual(bytes_of_a_in_flight(listing(*stage(20), *stage(40)), is_bitmap=True), 32)


class Start(unittest.TestCase):
    ARGUMENT = "s_load_dword s2, s[0:1], 0x0"

    def test_only_waits_in_series_count(self) -> None:
        for wait in ("s_waitcnt lgkmcnt(0)", "s_wait_kmcnt 0x0"):
            self.assertEqual(scalar_waits(listing(self.ARGUMENT, self.ARGUMENT, wait, wait, LOAD), 16), 1)
            self.assertEqual(scalar_waits(listing(*[self.ARGUMENT, wait] * 3, LOAD, self.ARGUMENT, wait, LOAD), 16), 3)

    def test_the_way_to_a_narrow_load_does_not_count(self) -> None:
        code = listing("s_cbranch_scc1 3", "global_load_ushort v0, v[6:7], off", "s_endpgm",
                       self.ARGUMENT, "s_waitcnt lgkmcnt(0)", LOAD)
        self.assertEqual(scalar_waits(code, 16), 1)
        self.assertIsNone(scalar_waits(code, 32))


class Epilogue(unittest.TestCase):
    """A thread has four elements."""

    BIAS = "global_load_dword v9, v[6:7], off"
    ADD = ["v_pk_add_f32 v[0:1], v[0:1], v[8:9]", "v_dual_add_f32 v2, v2, v9 :: v_dual_fmac_f32 v3, v4, v9"]
    CONVERT = ["v_cvt_pk_f16_f32 v0, v0, v1", "v_cvt_f16_f32_e32 v1, v2", "v_cvt_f16_f32_e32 v2, v3"]
    STORE = "buffer_store_dwordx2 v[0:1], v5, s[0:3], 0 offen"

    def test_counts_from_the_last_multiply_to_the_last_store(self) -> None:
        code = listing(MULTIPLY, "s_cbranch_scc1 0", MULTIPLY, self.BIAS, *self.ADD, *self.CONVERT, self.STORE,
                       "s_endpgm")
        self.assertEqual(epilogue_instructions(code, 4), 7)
        self.assertIsNone(epilogue_instructions(code, 5))

    def test_takes_the_bias_and_f16_but_no_activation(self) -> None:
        code = listing(MULTIPLY,
                       "s_cbranch_scc1 5", self.BIAS, *self.ADD,
                       "s_cbranch_scc1 7", "v_max_f32_e32 v0, 0, v0",
                       "s_cbranch_scc1 10", "global_store_dwordx4 v[6:7], v[0:3], off", "s_endpgm",
                       *self.CONVERT, self.STORE, "s_endpgm")
        self.assertEqual(epilogue_instructions(code, 4), 10)

    def test_rolled_loop_is_not_counted_as_one_pass(self) -> None:
        code = listing(MULTIPLY, self.BIAS, *self.ADD, *self.CONVERT, self.STORE, "s_cbranch_scc1 1", "s_endpgm")
        self.assertIsNone(epilogue_instructions(code, 8))
