"""What each AMD chip offers, and so what its kernels must hold."""

from dataclasses import dataclass, replace

from kernel import Kernel
from product import Product

KIB = 1024
SIMDS = 4  # in a CDNA compute unit, and in an RDNA workgroup processor


def _fp8(pattern: str) -> dict[str, str]:
    pairs = {"e4m3": "fp8_fp8", "e5m2": "bf8_bf8", "e4m3_e5m2": "fp8_bf8", "e5m2_e4m3": "bf8_fp8"}
    return {operands: pattern.format(suffix) for operands, suffix in pairs.items()}


@dataclass(frozen=True)
class Chip:
    name: str
    lanes: int
    max_waves: int  # of a SIMD
    registers: int  # of a SIMD, for each lane
    register_granule: int
    block_lds_bytes: int
    unit_lds_bytes: int
    # The deepest matrix instructions, by the operands' types.
    dense: dict[str, str]
    sparse: dict[str, str]
    # The code of an agent-scope release and of an acquire, as LLVM's memory model has them. Only gfx942 and
    # gfx950 have several L2 caches in one GPU, and so one to write back; the others just wait for their stores.
    release: tuple[str, ...]
    acquire: tuple[str, ...]
    loads_pass_barriers: bool = True

    def instruction_for(self, product: Product) -> str | None:
        """None where the vector units multiply. A 2:4 matrix with no sparse instruction is expanded."""
        offered = self.dense | self.sparse if product.route == "2:4" else self.dense
        return offered.get(product.multiplied_as)

    def resident_waves(self, kernel: Kernel) -> float:
        """The occupancy: waves on a SIMD, when the unit holds as many whole blocks as registers and LDS allow."""
        granules = -(-max(kernel.vector_registers, 1) // self.register_granule)
        waves = min(self.max_waves, self.registers // (granules * self.register_granule))
        block_waves = -(-kernel.threads // self.lanes)
        blocks = min(waves * SIMDS // block_waves, self.unit_lds_bytes // max(kernel.lds_bytes, 1))
        return blocks * block_waves / SIMDS


_WAIT_FOR_MEMORY = r"s_waitcnt .*vmcnt\(0\)"

_CDNA_FULL_PRECISION = {"f32": "v_mfma_f32_16x16x4_f32", "c32": "v_mfma_f32_16x16x4_f32",
                        "f64": "v_mfma_f64_16x16x4_f64", "c64": "v_mfma_f64_16x16x4_f64"}

_GFX90A = Chip(
    "gfx90a", lanes=64, max_waves=8, registers=512, register_granule=8,
    block_lds_bytes=64 * KIB, unit_lds_bytes=64 * KIB,
    dense={"f16": "v_mfma_f32_16x16x16f16", "bf16": "v_mfma_f32_16x16x16bf16_1k", "i8": "v_mfma_i32_16x16x16i8",
           "f32": "v_mfma_f32_16x16x4f32", "c32": "v_mfma_f32_16x16x4f32",
           "f64": "v_mfma_f64_16x16x4f64", "c64": "v_mfma_f64_16x16x4f64"},
    sparse={},
    release=(_WAIT_FOR_MEMORY,), acquire=("buffer_wbinvl1_vol",))
_GFX942 = Chip(
    "gfx942", lanes=64, max_waves=8, registers=512, register_granule=8,
    block_lds_bytes=64 * KIB, unit_lds_bytes=64 * KIB,
    dense={"f16": "v_mfma_f32_16x16x16_f16", "bf16": "v_mfma_f32_16x16x16_bf16", "i8": "v_mfma_i32_16x16x32_i8",
           "e4m3": "v_mfma_f32_16x16x32_fp8_fp8", **_CDNA_FULL_PRECISION},
    sparse={"f16": "v_smfmac_f32_16x16x32_f16", "bf16": "v_smfmac_f32_16x16x32_bf16",
            "i8": "v_smfmac_i32_16x16x64_i8", **_fp8("v_smfmac_f32_16x16x64_{}")},
    release=("buffer_wbl2 .*sc1", _WAIT_FOR_MEMORY), acquire=("buffer_inv .*sc1",))
_GFX950 = Chip(
    "gfx950", lanes=64, max_waves=8, registers=512, register_granule=8,
    block_lds_bytes=160 * KIB, unit_lds_bytes=160 * KIB,
    dense={"f16": "v_mfma_f32_16x16x32_f16", "bf16": "v_mfma_f32_16x16x32_bf16", "i8": "v_mfma_i32_16x16x64_i8",
           "e4m3": "v_mfma_f32_16x16x128_f8f6f4", **_CDNA_FULL_PRECISION},
    sparse={"f16": "v_smfmac_f32_16x16x64_f16", "bf16": "v_smfmac_f32_16x16x64_bf16",
            "i8": "v_smfmac_i32_16x16x128_i8", **_fp8("v_smfmac_f32_16x16x128_{}")},
    release=_GFX942.release, acquire=_GFX942.acquire)
_GFX1100 = Chip(
    "gfx1100", lanes=32, max_waves=16, registers=1536, register_granule=24,
    block_lds_bytes=64 * KIB, unit_lds_bytes=128 * KIB,
    dense={"f16": "v_wmma_f32_16x16x16_f16", "bf16": "v_wmma_f32_16x16x16_bf16", "i8": "v_wmma_i32_16x16x16_iu8"},
    sparse={},
    release=("s_waitcnt_vscnt null, 0x0$",), acquire=("buffer_gl1_inv", "buffer_gl0_inv"))
_GFX12 = Chip(
    "gfx12", lanes=32, max_waves=16, registers=1536, register_granule=24,
    block_lds_bytes=64 * KIB, unit_lds_bytes=128 * KIB,
    dense={**_GFX1100.dense, "e4m3": "v_wmma_f32_16x16x16_fp8_fp8"},
    sparse={"f16": "v_swmmac_f32_16x16x32_f16", "bf16": "v_swmmac_f32_16x16x32_bf16",
            "i8": "v_swmmac_i32_16x16x32_iu8", **_fp8("v_swmmac_f32_16x16x32_{}")},
    release=("s_wait_storecnt(_dscnt)? 0x0$",), acquire=("global_inv scope:SCOPE_(DEV|SYS)",))

# On these the vector units multiply.
_GFX908 = replace(_GFX90A, name="gfx908", max_waves=10, registers=256, register_granule=4, dense={},
                  loads_pass_barriers=False)
_GFX1030 = replace(_GFX1100, name="gfx1030", registers=1024, register_granule=16, dense={})
_GFX1250 = replace(_GFX12, name="gfx1250", registers=1024, register_granule=16, block_lds_bytes=320 * KIB,
                   unit_lds_bytes=320 * KIB, dense={}, sparse={},
                   release=("global_wb scope:SCOPE_(DEV|SYS)", *_GFX12.release))

# The smaller chips of RDNA 3 run the same kernels on two thirds of the registers.
_SMALL_GFX1100 = replace(_GFX1100, registers=1024, register_granule=16)

CHIP_OF_TARGET = {"gfx90a": _GFX90A, "gfx942": _GFX942, "gfx950": _GFX950,
                  "gfx1100": _GFX1100, "gfx1101": _GFX1100, "gfx1151": _GFX1100,
                  "gfx1102": _SMALL_GFX1100, "gfx1103": _SMALL_GFX1100, "gfx1150": _SMALL_GFX1100,
                  "gfx1200": _GFX12, "gfx1201": _GFX12,
                  "gfx908": _GFX908, "gfx1030": _GFX1030, "gfx1250": _GFX1250}
