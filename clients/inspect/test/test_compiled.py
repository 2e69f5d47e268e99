"""Compiles sample.hip with and without faults, and inspects the result."""

import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from chips import CHIP_OF_TARGET
from inspection import Inspection, count_large_tiles, inspect_file, inspect_kernel, large_tiles, missing_kernels
from test.tools import LLVM, TEST_DATA, listing

TARGETS = list(CHIP_OF_TARGET)
# For gfx908, the compiler waits before every barrier.
WITH_BARE_BARRIERS = [target for target in TARGETS if target != "gfx908"]


def inspect_sample(*definitions: str) -> dict[str, Inspection]:
    """By target."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "sample.o")
        LLVM.run("clang++", "-x", "hip", "-std=c++20", "-O2", "-nogpuinc", "-nogpulib", "--offload-device-only",
                 f"--offload-arch={','.join(TARGETS)}", *(f"-D{each}" for each in definitions),
                 "-c", str(Path(__file__).with_name("sample.hip")), "-o", str(output))
        return {each.kernel.target: each for each in inspect_file(LLVM, output)}


class Faults(unittest.TestCase):
    def assert_caught(self, definition: str, fault: str, targets: list[str] = TARGETS) -> None:
        inspections = inspect_sample(definition)
        for target in targets:
            with self.subTest(target):
                self.assertRegex("\n".join(inspections[target].faults), fault)

    def test_instruction_of_another_type(self) -> None:
        with_cores = [target for target, chip in CHIP_OF_TARGET.items() if chip.dense]
        self.assert_caught("OPERANDS=1", "should be .*bf16", with_cores)

    def test_sparse_instruction_in_a_dense_kernel(self) -> None:
        self.assert_caught("ROUTE=4", "should be .*v_(mfma|wmma)_", ["gfx942", "gfx950", "gfx1201"])

    def test_scratch(self) -> None:
        self.assert_caught("SCRATCH", "bytes of scratch")

    def test_narrow_loads(self) -> None:
        self.assert_caught("PIECE_WORDS=2", r"loads of \[8, 8\] bytes")

    def test_barrier_without_a_wait(self) -> None:
        self.assert_caught('BARRIER_SCOPE="wavefront"', "barrier without a wait", WITH_BARE_BARRIERS)

    def test_no_release(self) -> None:
        self.assert_caught('RELEASE_SCOPE="wavefront"', "lacks a release", WITH_BARE_BARRIERS)

    def test_release_that_stays_in_one_chiplet(self) -> None:
        self.assert_caught('RELEASE_SCOPE="workgroup"', "without buffer_wbl2", ["gfx942", "gfx950"])

    def test_count_that_does_not_await_the_other_waves(self) -> None:
        self.assert_caught("COUNTS_AT_ONCE", "without a wait for it and then a barrier")

    def test_acquire_of_too_small_a_scope(self) -> None:
        self.assert_caught('ACQUIRE_SCOPE="workgroup"', "lacks an acquire")


class SoundKernel(unittest.TestCase):
    sound: ClassVar[dict[str, Inspection]]

    @classmethod
    def setUpClass(cls) -> None:
        cls.sound = inspect_sample()

    def test_passes_on_every_target(self) -> None:
        self.assertEqual({target: each.faults for target, each in self.sound.items()}, dict.fromkeys(TARGETS, []))

    def test_resources_are_read(self) -> None:
        kernel = self.sound["gfx942"].kernel
        self.assertEqual((kernel.threads, kernel.lds_bytes), (256, 4096))
        self.assertEqual(self.sound["gfx942"].title, "tiled 2:4 f16 64x64x128, B along K")

    def test_occupancy(self) -> None:
        chip, kernel = CHIP_OF_TARGET["gfx942"], self.sound["gfx942"].kernel
        self.assertEqual(chip.resident_waves(kernel), 8)
        self.assertEqual(chip.resident_waves(replace(kernel, vector_registers=129)), 3)
        self.assertEqual(chip.resident_waves(replace(kernel, lds_bytes=32769)), 1)

    def test_changed_kernels_fail(self) -> None:
        kernel, product = self.sound["gfx942"].kernel, self.sound["gfx942"].product
        no_atomic = [replace(each, text="s_nop 0") if "atomic" in each.text else each for each in kernel.code]
        for fault, changed in {
            "spills 1 vector": replace(kernel, vector_spills=1),
            "spills 1 scalar": replace(kernel, scalar_spills=1),
            "65537 bytes of LDS": replace(kernel, lds_bytes=65537),
            "no atomic": replace(kernel, code=no_atomic),
            "no loop": replace(kernel, code=kernel.code[-1:]),
        }.items():
            with self.subTest(fault):
                self.assertIn(fault, "\n".join(inspect_kernel(changed, product).faults))

    def test_kernel_of_rows_needs_its_fences(self) -> None:
        kernel = replace(inspect_sample('RELEASE_SCOPE="wavefront"')["gfx942"].kernel, name="product_by_rows<0>")
        self.assertIn("lacks a release", "\n".join(inspect_kernel(kernel, None).faults))

    def test_unknown_kernel_may_not_multiply(self) -> None:
        self.assertIn("should be []", "\n".join(inspect_kernel(self.sound["gfx942"].kernel, None).faults))

    def variant(self, target: str, *code: str, **changes: Any) -> Inspection:
        sound = self.sound[target]
        assert sound.product
        kernel = replace(sound.kernel, code=listing(*code)) if code else sound.kernel
        return inspect_kernel(kernel, replace(sound.product, **changes))

    def test_long_start_and_drain(self) -> None:
        start = ["s_load_dword s2, s[0:1], 0x0", "s_waitcnt lgkmcnt(0)"] * 3
        loop = ["global_load_dwordx4 v[0:3], v[6:7], off", "s_waitcnt vmcnt(0)", "s_barrier", "v_fmac_f32 v4, v0, v1"]
        faults = "\n".join(self.variant("gfx1030", *start, *loop, "s_cbranch_scc1 6").faults)
        self.assertRegex(faults, "3 scalar waits.*at most 2\n.*drains its loads")

    def test_positions_may_come_in_equal_shares(self) -> None:
        wide, narrow = "global_load_dwordx4 v[0:3], v[6:7], off", "global_load_ushort v5, v[6:7], off"
        for loads, is_fault in ((2, False), (3, True)):
            loop = [wide, *[narrow] * loads, "v_fmac_f32 v4, v0, v1", "s_cbranch_scc1 0"]
            self.assertEqual(bool(self.variant("gfx1030", *loop, family="paced").faults), is_fault)

    def test_decoding_kernel_must_keep_loads_in_flight(self) -> None:
        faults = "\n".join(self.variant("gfx942", family="stream", n=16).faults)
        self.assertIn("0 KiB of A in flight a unit, but", faults)

    def test_only_the_largest_tile_of_each_layout_is_large(self) -> None:
        along_n, older = self.variant("gfx942", b_along_k=False), self.variant("gfx942", m=256)
        newer = self.variant("gfx942", m=256, family="other")
        found = large_tiles([along_n, newer, older, self.sound["gfx942"], self.sound["gfx908"]])
        self.assertEqual([each for each, _ in found], [along_n, newer])

    def test_large_tile_is_held_to_its_targets(self) -> None:
        large = self.variant("gfx942")
        count_large_tiles([large], None)
        self.assertRegex("\n".join(large.faults), "loads in flight for 0%.*\n.*epilogue")
        self.assertIn("busy: skipped", large.counts[-1])

    @unittest.skipUnless(TEST_DATA, "LACUNA_TEST_DATA is not set")
    def test_idle_matrix_unit(self) -> None:
        large = self.variant("gfx942")
        count_large_tiles([large], Path(str(TEST_DATA)))
        self.assertRegex("\n".join(large.faults), r"[1-9]\d?% busy at the lower latency, but the target is at least 86")

    def test_missing_kernels(self) -> None:
        whole = [self.variant("gfx950", b_along_k=False), self.variant("gfx950", family="stream", n=16)]
        self.assertEqual(list(missing_kernels([self.sound["gfx942"], *whole], TARGETS[:3])),
                         ["gfx90a: found no product kernel", "gfx942: found no 2:4 f16 kernel for one layout of B",
                          "gfx942: found no decoding kernel"])
