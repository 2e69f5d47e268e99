"""A compiled kernel: its instructions and the resources that it declares."""

from dataclasses import dataclass

_ACCESS_BYTES = {"dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16, "b32": 4, "b64": 8, "b96": 12, "b128": 16}


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str
    destination: int | None = None  # of a branch

    @property
    def mnemonic(self) -> str:
        return self.text.split()[0]

    @property
    def falls_through(self) -> bool:
        return not self.text.startswith(("s_branch", "s_endpgm", "s_setpc_b64"))

    @property
    def ends_block(self) -> bool:
        return self.destination is not None or not self.falls_through

    @property
    def is_matrix(self) -> bool:
        return self.text.startswith(("v_mfma", "v_smfmac", "v_wmma", "v_swmmac"))

    @property
    def multiplies(self) -> bool:
        vector_forms = ("v_fma", "v_dual_fma", "v_pk_fma", "v_mad_i32_i", "v_mul_i32_i", "v_dot")
        return self.is_matrix or self.text.startswith(vector_forms)

    @property
    def is_load(self) -> bool:
        return self.text.startswith(("global_load", "buffer_load", "flat_load"))

    @property
    def is_store(self) -> bool:
        return self.text.startswith(("global_store", "buffer_store", "flat_store"))

    @property
    def is_barrier(self) -> bool:
        return self.mnemonic in ("s_barrier", "s_barrier_signal")

    @property
    def access_bytes(self) -> int:
        """What one lane moves; 2 for anything under a register."""
        return _ACCESS_BYTES.get(self.mnemonic.rsplit("_", 1)[-1], 2)


@dataclass(frozen=True)
class Kernel:
    name: str  # demangled
    target: str
    code: list[Instruction]
    threads: int
    vector_registers: int  # with CDNA's accumulation registers
    scalar_registers: int
    vector_spills: int
    scalar_spills: int
    scratch_bytes: int
    lds_bytes: int
