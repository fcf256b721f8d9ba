import re
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from llvmlite import binding, ir

from unbraid.ldsc.scores import lanes

TABLE, VECTOR = (ir.VectorType(ir.IntType(8), size) for size in (lanes.TABLE, lanes.WIDTH))
X86 = [
    ("x86_64-unknown-linux-gnu", "+ssse3,+avx2,+avx512bw", "pshufb", 1),
    ("x86_64-pc-windows-msvc", "+ssse3,+avx2,-avx512bw", "pshufb", 2),
    ("x86_64-apple-darwin", "+ssse3,-avx2", "pshufb", 4),
]
ARM = [("arm64-apple-darwin", "", "tbl", 4), ("aarch64-unknown-linux-gnu", "+neon", "tbl", 4)]


def look_up(triple, features, *constants):
    """Return a module that looks up its arguments, or else the constants, and its machine."""
    module = ir.Module()
    module.triple = triple
    function = ir.Function(module, ir.FunctionType(VECTOR, [TABLE, VECTOR]), "look_up")
    builder = ir.IRBuilder(function.append_basic_block())
    codegen = SimpleNamespace(magic_tuple=lambda: (triple, "", features))
    context = SimpleNamespace(codegen=lambda: codegen)
    builder.ret(lanes._look_up(context, builder, *(constants or function.args)))
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip("this build of llvmlite compiles only for its own kind of processor")
    return binding.parse_assembly(str(module)), target.create_target_machine(features=features)


@pytest.mark.parametrize(("triple", "features", "instruction", "count"), X86 + ARM)
def test_each_kind_of_processor_gets_its_instruction(triple, features, instruction, count):
    module, machine = look_up(triple, features)
    assert machine.emit_assembly(module).count(instruction) == count


@pytest.mark.parametrize(("triple", "features"), [row[:2] for row in X86])
def test_the_compilers_model_of_each_instruction_finds_the_entries(triple, features):
    """LLVM works out a look-up of constants itself, also for a processor that is not at hand."""
    rng = np.random.default_rng(0)
    table, codes = rng.permutation(127)[: lanes.TABLE], rng.integers(lanes.TABLE, size=lanes.WIDTH)
    module, machine = look_up(triple, features, TABLE(table.tolist()), VECTOR(codes.tolist()))
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(2))
    passes.getModulePassManager().run(module, passes)
    found = re.findall(r"i8 (\d+)", str(module).partition("ret <64 x i8>")[2])
    assert [*map(int, found)] == table[codes].tolist()


HOST = {binding.get_process_triple().split("-")[0]}
HOST |= set(binding.get_host_cpu_features().flatten().split(","))


@pytest.mark.parametrize("need", [need for need in lanes._LOOK_UPS if need in HOST])
def test_every_instruction_that_this_processor_has_finds_the_entries(need, monkeypatch):
    monkeypatch.setattr(lanes, "_LOOK_UPS", {need: lanes._LOOK_UPS[need]})

    @numba.njit
    def find(tables, codes, found):
        values = lanes.add_looked_up(tables, lanes.TABLE, lanes.load(codes, 0), lanes.filled(1))
        lanes.add_into(found, 0, values)

    rng, found = np.random.default_rng(1), np.zeros(lanes.WIDTH, np.int32)
    tables = rng.permutation(np.arange(-100, 100, dtype=np.int8))
    find(tables, codes := rng.integers(lanes.TABLE, size=lanes.WIDTH, dtype=np.uint8), found)
    assert found.tolist() == (tables[lanes.TABLE + codes] + 1).tolist()
