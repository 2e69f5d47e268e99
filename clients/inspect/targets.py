"""The counts that stand in for speed, and the limits that they are held to."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chips import KIB, SIMDS, Chip
from epilogue import epilogue_instructions
from kernel import Instruction, Kernel
from pipeline import bytes_of_a_in_flight, drains_before_barrier, load_cover
from product import Product
from start import scalar_waits
from unit_model import busy_shares

MAX_SCALAR_WAITS = 2
MAX_EPILOGUE_INSTRUCTIONS = 1300
MIN_DECODING_KIB = 32
MI300X_INSTRUCTIONS_A_BYTE = 304 * 64 * 2.1 / 5300  # its units, their lanes and GHz, over its memory's GB/s
MIN_LOAD_COVER_PERCENT = 50
# By chip and by whether B lies along K: at the model's lower latency, and at its higher one.
MIN_BUSY_PERCENT = {("gfx90a", True): (90, 82), ("gfx90a", False): (85, 0),
                    ("gfx942", True): (86, 78), ("gfx942", False): (80, 0),
                    ("gfx950", True): (80, 72), ("gfx950", False): (75, 0)}


@dataclass(frozen=True)
class Count:
    text: str
    missed_limit: str = ""


def _at_least(value: float, limit: int, text: str) -> Count:
    return Count(text.format(int(value)), f"at least {limit}" if value < limit else "")


def _at_most(value: int | None, limit: int, text: str) -> Count:
    if value is None:
        return Count(text.format("cannot count the"), f"at most {limit}")
    return Count(text.format(value), f"at most {limit}" if value > limit else "")


def _decoding_work(product: Product, loop: list[Instruction]) -> Count:
    """For each weight that is stored, which in a bitmap is taken to be every other one, as it is in 2:4."""
    span = 32 if (product.route, product.value_bits) == ("bitmap", 16) else 64
    weights = product.stages * product.m // (16 * product.waves_m) * span // 2
    instructions = sum(each.text.count("::") + 1 for each in loop if each.text.startswith("v_") and not each.is_matrix)
    allowed = MI300X_INSTRUCTIONS_A_BYTE * (product.value_bits + 2) / 8
    return Count(f"{instructions / weights:.1f} vector instructions a weight, "
                 f"where MI300X's bandwidth allows {allowed:.1f}")


def of_product(kernel: Kernel, chip: Chip, product: Product, loop: list[Instruction]) -> Iterator[Count]:
    start = _at_most(scalar_waits(kernel.code, product.wide_bytes), MAX_SCALAR_WAITS, "{} scalar waits at the start")
    # Blocked-ELL must read its indices first.
    yield Count(start.text) if product.route == "blocked-ELL" else start
    if product.family == "decoding":
        yield _decoding_work(product, loop)
    if chip.loads_pass_barriers and drains_before_barrier(loop):
        yield Count("the main loop drains its loads before a barrier", "no drain")
    if product.decodes:
        lanes = min(chip.resident_waves(kernel) * SIMDS * chip.lanes, product.blocks * kernel.threads)
        in_flight = bytes_of_a_in_flight(loop, product.route == "bitmap")
        yield _at_least(in_flight * lanes / KIB, MIN_DECODING_KIB, "{} KiB of A in flight a unit")


def of_large_tile(kernel: Kernel, chip: Chip, product: Product, loop: list[Instruction],
                  test_data: Path | None) -> Iterator[Count]:
    multiplies = [instruction.mnemonic for instruction in loop if instruction.is_matrix]
    yield Count(f"{len(multiplies)} {', '.join(sorted(set(multiplies)))} a turn")
    yield _at_least(100 * load_cover(loop), MIN_LOAD_COVER_PERCENT, "loads in flight for {}% of a turn")
    yield _at_most(epilogue_instructions(kernel.code, product.m * product.n // kernel.threads),
                   MAX_EPILOGUE_INSTRUCTIONS, "{} instructions of an unrolled epilogue")
    if not (limits := MIN_BUSY_PERCENT.get((chip.name, product.b_along_k))):
        return
    if test_data is None:
        yield Count("busy: skipped, as LACUNA_TEST_DATA is not set")
        return
    for share, limit, latency in zip(busy_shares(test_data, kernel, chip), limits, ("lower", "higher"), strict=True):
        yield _at_least(round(100 * share), limit, f"{{}}% busy at the {latency} latency")
