"""Makes an LLVM module of nvcc's PTX, so that building for Triton needs no clang.

Usage: INPUT.ptx OUTPUT.ll. The PTX becomes the module's assembly, and each of its functions gets an
LLVM function that calls it. ptxas then sees one file, and keeps only what is called.
"""

import re
import sys
from pathlib import Path

FUNCTION = re.compile(r"\.visible \.func\s+\([^)]*\)\s+(anyshmem_triton_\w+)\(([^)]*)\)")


def as_assembly(ptx: str) -> str:
    ptx = ptx.partition(".address_size 64")[2]  # Triton writes the header.
    ptx = re.sub(r"//.*", "", ptx).replace(".visible .func", ".func")
    ptx = ptx.replace("anyshmem_triton_", "anyshmem_ptx_").replace('"', r"\22")
    return "".join(f'module asm "{line}"\n' for line in ptx.splitlines() if line.strip())


def caller(name: str, arity: int) -> str:
    parameters = ", ".join(f"i64 %p{i}" for i in range(arity))
    stores = "".join(f".param .b64 p{i}; st.param.b64 [p{i}], ${i + 1}; " for i in range(arity))
    names = ", ".join(f"p{i}" for i in range(arity))
    call = f"call.uni (result), {name.replace('_triton_', '_ptx_')}, ({names});"
    ptx = f"{{ {stores}.param .b64 result; {call} ld.param.b64 $0, [result]; }}"
    constraints = ",".join(["=l", *["l"] * arity, "~{memory}"])
    return (
        f"define i64 @{name}({parameters}) alwaysinline convergent {{\n"
        f'  %result = call i64 asm sideeffect "{ptx}", "{constraints}"({parameters}) convergent\n'
        "  ret i64 %result\n"
        "}\n"
    )


def main() -> None:
    source, output = map(Path, sys.argv[1:])
    ptx = source.read_text()
    callers = {name: caller(name, rest.count(".param")) for name, rest in FUNCTION.findall(ptx)}
    output.write_text(as_assembly(ptx) + "".join(callers.values()))


if __name__ == "__main__":
    main()
