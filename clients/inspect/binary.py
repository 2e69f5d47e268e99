"""Reads the kernels out of a library or an object file that holds HIP code."""

import re
import struct
import tempfile
from collections.abc import Iterator

from kernel import Instruction, Kernel
from llvm import Llvm

_BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
_LABEL = re.compile(r"([0-9a-f]+) <(.+)>:")
_INSTRUCTION = re.compile(r"\s+(\S.*?)\s*// ([0-9A-F]+):[0-9A-F ]+(?:<.*?(?:\+0x([0-9a-f]+))?>)?")


def code_objects(binary: bytes) -> Iterator[tuple[str, bytes]]:
    """Each (target, ELF file). There is one bundle for each source file, with an entry for each target."""
    for bundle in re.finditer(_BUNDLE, binary):
        (entries,) = struct.unpack_from("<Q", binary, bundle.end())
        cursor = bundle.end() + 8
        for _ in range(entries):
            offset, size, name_size = struct.unpack_from("<3Q", binary, cursor)
            cursor += 24 + name_size
            if target := re.search(rb"gfx[0-9a-f]+", binary[cursor - name_size:cursor]):
                start = bundle.start() + offset
                yield target[0].decode(), binary[start:start + size]


def parse_disassembly(listing: str) -> dict[str, list[Instruction]]:
    """The code of each symbol in llvm-objdump's listing."""
    functions: dict[str, list[Instruction]] = {}
    code: list[Instruction] = []
    start = 0
    for line in listing.splitlines():
        if label := _LABEL.fullmatch(line):
            start = int(label[1], 16)
            code = functions[label[2]] = []
        elif match := _INSTRUCTION.match(line):
            text, address, offset = match.groups()
            destination = start + int(offset or "0", 16) if text.startswith(("s_branch", "s_cbranch")) else None
            code.append(Instruction(int(address, 16), text, destination))
    return functions


def parse_metadata(notes: str) -> list[dict[str, str]]:
    """The top-level fields of each kernel in llvm-readelf's notes."""
    entries = re.split(r"^  - (?=\.)", notes, flags=re.MULTILINE)[1:]
    return [dict(re.findall(r"^    \.(\w+): +(\S+)$", "    " + entry, re.MULTILINE)) for entry in entries]


def read_kernels(llvm: Llvm, target: str, contents: bytes) -> Iterator[Kernel]:
    """Of one code object."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(contents)
        file.flush()
        functions = parse_disassembly(llvm.run("llvm-objdump", "--disassemble", f"--mcpu={target}", file.name))
        metadata = parse_metadata(llvm.run("llvm-readelf", "--notes", file.name))
    names = llvm.run("llvm-cxxfilt", text="".join(fields["name"] + "\n" for fields in metadata)).splitlines()
    for name, fields in zip(names, metadata, strict=True):
        yield Kernel(
            name=name,
            target=target,
            code=functions[fields["name"]],
            threads=int(fields["max_flat_workgroup_size"]),
            vector_registers=int(fields["vgpr_count"]),
            scalar_registers=int(fields["sgpr_count"]),
            vector_spills=int(fields["vgpr_spill_count"]),
            scalar_spills=int(fields["sgpr_spill_count"]),
            scratch_bytes=int(fields["private_segment_fixed_size"]),
            lds_bytes=int(fields["group_segment_fixed_size"]),
        )
