"""Measures the offset that ptxas gives each static shared variable in each kernel.

An optimised cubin has no symbols for shared variables, and the options that add them (-g,
--preserve-relocs) change the layout. So this module reduces the PTX to its shared declarations,
references and calls, makes each reference store `address + tag`, and reads those constants from
the machine code. It assembles for sm_80, where a shared address is a compile-time constant.
"""

import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

# The offset of each variable, by PTX symbol.
Offsets = dict[str, int]

_DECLARATION = re.compile(r"^\s*(?:\.\w+ )?\.shared \.align \d+ \.\w+ ([\w$]+)(?:\[\d*\])?;", re.M)
# The layout depends on each function's linkage, so group 1 includes it.
_FUNCTION_HEADER = re.compile(
    r"((?:\.(?:visible|weak) )?\.(?:entry|func))\s+(?:\([^)]*\)\s*)?([\w$]+)[^{;]*\{"
)
_BRACE = re.compile(r"[{}]")
_IDENTIFIER = re.compile(r"(?<![\w$%.])[A-Za-z_$][\w$]*")

# A tag holds the variable's index above the address.
_ADDRESS_BITS = 18
_FIRST_TAG = 0x1000
_INSTRUCTION = struct.Struct("<II8x")  # opcode and registers, immediate
_MOVE_IMMEDIATE_OPCODES = (0x424, 0x435, 0x802, 0x882)  # IMAD.MOV, HFMA2, MOV, UMOV


def measure_offsets(ptx: str) -> dict[str, Offsets]:
    """Returns the offsets in each kernel of `ptx`, by kernel symbol."""
    ptx = re.sub(r"//.*", "", ptx)
    symbols = list(dict.fromkeys(_DECLARATION.findall(ptx)))
    with tempfile.TemporaryDirectory() as directory:
        source, cubin = Path(directory, "probe.ptx"), Path(directory, "probe.cubin")
        source.write_text(_create_probe_module(ptx, symbols))
        subprocess.run(["ptxas", "-arch=sm_80", "-w", source, "-o", cubin], check=True)
        sections = dict(_read_sections(cubin.read_bytes()))
    offsets: dict[str, Offsets] = {}
    for kind, name, body in _split_module(ptx)[1]:
        if not kind.endswith(".entry"):
            continue
        offsets[name] = {}
        for opcode, immediate in _INSTRUCTION.iter_unpack(sections[f".text.{name}"]):
            tag, offset = divmod(immediate, 1 << _ADDRESS_BITS)
            if opcode & 0xFFF in _MOVE_IMMEDIATE_OPCODES and 0 <= tag - _FIRST_TAG < len(symbols):
                offsets[name][symbols[tag - _FIRST_TAG]] = offset
        referenced_symbols = set(symbols).intersection(
            _IDENTIFIER.findall(_DECLARATION.sub("", body))
        )
        if missing_symbols := referenced_symbols - offsets[name].keys():
            raise ValueError(f"found no offset for {sorted(missing_symbols)} in the code of {name}")
    return offsets


def _split_module(ptx: str) -> tuple[str, list[tuple[str, str, str]]]:
    """Returns the text outside functions, and the kind, name and body of each definition."""
    module_scope, functions, position = [], [], 0
    while header := _FUNCTION_HEADER.search(ptx, position):
        module_scope.append(ptx[position : header.start()])
        depth = 1
        for brace in _BRACE.finditer(ptx, header.end()):
            depth += 1 if brace[0] == "{" else -1
            position = brace.end()
            if depth == 0:
                break
        functions.append((header[1], header[2], ptx[header.end() : position]))
    return "".join(module_scope) + ptx[position:], functions


def _create_probe_module(ptx: str, symbols: list[str]) -> str:
    tags = {symbol: tag << _ADDRESS_BITS for tag, symbol in enumerate(symbols, _FIRST_TAG)}
    module_scope, functions = _split_module(ptx)
    callees = [name for kind, name, _ in functions if kind.endswith(".func")]
    lines = [".version 7.0", ".target sm_80", ".address_size 64", ".global .u32 sink;"]
    lines += [match[0] for match in _DECLARATION.finditer(module_scope)]
    lines += [f"{kind} {name}();" for kind, name, _ in functions if name in callees]
    for kind, name, body in functions:
        lines += [f"{kind} {name}() {{", ".reg .u32 address;"]
        lines += [match[0] for match in _DECLARATION.finditer(body)]
        for identifier in dict.fromkeys(_IDENTIFIER.findall(_DECLARATION.sub("", body))):
            if identifier in tags:
                lines += [
                    f"mov.u32 address, {identifier};",
                    f"add.u32 address, address, {tags[identifier]};",
                    "st.volatile.global.u32 [sink], address;",
                ]
            elif identifier in callees:
                lines.append(f"call {identifier};")
        lines += ["ret;", "}"]
    return "\n".join(lines) + "\n"


def _read_sections(elf: bytes) -> Iterator[tuple[str, bytes]]:
    (table_offset,) = struct.unpack_from("<Q", elf, 0x28)
    entry_size, section_count, names_index = struct.unpack_from("<HHH", elf, 0x3A)
    headers = [
        struct.unpack_from("<I20xQQ", elf, table_offset + index * entry_size)
        for index in range(section_count)
    ]
    for name_offset, offset, size in headers:
        name_start = headers[names_index][1] + name_offset
        yield elf[name_start : elf.index(0, name_start)].decode(), elf[offset : offset + size]
