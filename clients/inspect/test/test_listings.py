"""The analyses of loops and paths, on short listings whose answers can be read off."""

import unittest

import checks
from control_flow import can_skip
from loops import main_loop
from pipeline import load_cover, matrix_busy_share
from test.tools import LLVM, listing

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

    def test_matrix_busy_share(self) -> None:
        self.assertGreater(matrix_busy_share(LLVM, "gfx942", listing(*MULTIPLIES)), 0.95)
        # The matrix unit works for 8 x 4 cycles, most of which are over before 64 other instructions are.
        others = [f"v_mov_b32 v{20 + i}, 0" for i in range(64)]
        self.assertAlmostEqual(matrix_busy_share(LLVM, "gfx942", listing(*MULTIPLIES, *others)), 32 / 93, delta=0.02)

    def test_targets(self) -> None:
        self.assertEqual(list(checks.throughput(matrix_busy=0.75, load_cover=0.5)), [])
        self.assertEqual(len(list(checks.throughput(matrix_busy=0.74, load_cover=0.49))), 2)
