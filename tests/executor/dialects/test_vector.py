"""Vector ops, one at a time: against MLIR's JIT where the specification gives an answer, and by hand where not."""
# ruff: noqa: E501

import re
from fractions import Fraction

import numpy as np
import pytest

import irviz
from irviz.errors import CannotRun, UndefinedBehaviour
from irviz.executor.dialects.vector.lanes import lanes_of
from irviz.executor.scalars.primitives import fma
from tests.executor.dialects.snippets import assert_same, program, run, small_inputs, stage_of
from tests.oracles.jit import run_jit

INDICES = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(8))
PAD = "%pad = arith.constant 9 : i32\n"


def on_vectors(signature, body, element="i32"):
    """Like `program`, but %A, %B... are the arguments as vectors, and the vector %R is the result."""
    *inputs, output = signature.replace("T", element).replace("->", ",").replace(",", " ").split()

    def start(type_):
        return ", ".join(["%c0"] * type_.replace("index", "").count("x"))

    reads = "".join(
        f"%p{name} = ub.poison : {re.sub(r'^([0-9]+x)*', '', type_)}\n%{name.upper()} = vector.transfer_read "
        f"%{name}[{start(type_)}], %p{name} : ${name}, vector<{type_}>\n"
        for name, type_ in zip("abcd", inputs, strict=False)
    )
    types = dict(zip("ABCD", inputs, strict=False), R=output)
    body = re.sub(r"\$([A-Z])", lambda match: f"vector<{types[match[1]]}>", body)
    write = f"%r = vector.transfer_write %R, %e[{start(output)}] : vector<{output}>, $r"
    return program(signature, f"{INDICES}{PAD}{reads}{body}\n%e = tensor.empty() : $r\n{write}", element)


def maps(*results, dims="m, n, k"):
    spelled = ", ".join(f"affine_map<({dims}) -> ({each})>" for each in results)
    kinds = ", ".join('"parallel"' if dim in results[2] else '"reduction"' for dim in dims.split(", "))
    return f"{{indexing_maps = [{spelled}], iterator_types = [{kinds}]}}"


def as_vector(scalar):
    return f"{scalar}\n%R = vector.broadcast %x : T to $R"


TURN = "permutation_map = affine_map<(i, j) -> (j, i)>"
MASK = "%m = vector.create_mask %c2, %c3 : vector<3x4xi1>\n"
BITS = "%m = arith.constant dense<[true, false, true, true]> : vector<4xi1>\n"
PICKS = "%i = arith.constant dense<[4, 900, 0, 2]> : vector<4xi32>\n"
BUFFER = "%t = memref.alloc() : memref<6xi32>\nvector.store %A, %t[%c0] : memref<6xi32>, $A\n"
READ_BACK = "\n%R = vector.load %t[%c0] : memref<6xi32>, $R"
CASES = {
    "padded read": ("3x4xT -> 4x3xT", "%R = vector.transfer_read %a[%c1, %c2], %pad : $a, $R"),
    "turned read": ("3x4xT -> 4x3xT", f"{MASK}%R = vector.transfer_read %a[%c0, %c2], %pad, %m {{{TURN}}} : $a, $R"),
    "rotated read": (
        "3x4x5xT -> 4x2x3xT",
        "%m = vector.create_mask %c1, %c2, %c3 : vector<2x3x4xi1>\n%R = vector.transfer_read %a[%c1, %c0, %c2], %pad, "
        "%m {permutation_map = affine_map<(i, j, k) -> (k, i, j)>} : $a, $R",
    ),
    "broadcast read": (
        "3x4xT -> 2x4xT",
        f"{BITS}%R = vector.transfer_read %a[%c0, %c1], %pad, %m "
        "{permutation_map = affine_map<(i, j) -> (0, i)>, in_bounds = [true, false]} : $a, $R",
    ),
    "turned write": (
        "4x3xT, 4x4xT -> 4x4xT",
        f"{MASK}%w = vector.transfer_write %A, %b[%c1, %c2], %m {{{TURN}}} : $A, $b\n"
        "%R = vector.transfer_read %w[%c0, %c0], %pad : $b, $R",
    ),
    "gather": ("3x2xT, 4xT -> 4xT", f"{BITS}{PICKS}%R = vector.gather %a[%c0, %c1] [%i], %m, %B : $a, vector<4xi32>, vector<4xi1>, $B into $R"),
    "scatter": ("6xT, 4xT -> 6xT", f"{BITS}{PICKS}{BUFFER}vector.scatter %t[%c1] [%i], %m, %B : memref<6xi32>, vector<4xi32>, vector<4xi1>, $B{READ_BACK}"),
    **{
        name: ("6xT, 4xT -> 4xT", f"{BITS}{BUFFER}%R = vector.{name} %t[%c{at}], %m, %B : memref<6xi32>, vector<4xi1>, $B into $R")
        for name, at in (("maskedload", 2), ("expandload", 3))
    },
    **{
        name: ("6xT, 4xT -> 6xT", f"{BITS}{BUFFER}vector.{name} %t[%c{at}], %m, %B : memref<6xi32>, vector<4xi1>, $B{READ_BACK}")
        for name, at in (("maskedstore", 2), ("compressstore", 3))
    },
    "buffer of vectors": (
        "2x4xT, 4xT -> 2x4xT",
        "%t = memref.alloca() : memref<vector<2x4xi32>>\nmemref.store %A, %t[] : memref<vector<2x4xi32>>\n"
        "%old = memref.load %t[] : memref<vector<2x4xi32>>\n"
        "%rows = vector.type_cast %t : memref<vector<2x4xi32>> to memref<2xvector<4xi32>>\n"
        "scf.for %i = %c1 to %c2 step %c1 { memref.store %B, %rows[%i] : memref<2xvector<4xi32>> }\n"
        "%new = memref.load %t[] : memref<vector<2x4xi32>>\n%R = arith.subi %new, %old : $R",
    ),
    "contract": ("2x3xT, 4x3xT, 4x2xT -> 4x2xT", f"%R = vector.contract {maps('m, k', 'n, k', 'n, m')} %A, %B, %C : $A, $B into $C"),
    "widening contract": ("2x3xi8, 3x4xi8, 2x4xT -> 2x4xT", f"%R = vector.contract {maps('m, k', 'k, n', 'm, n')} %A, %B, %C : $A, $B into $C"),
    "masked contract": (
        "2x3xT, 3x4xT, 2x4xT -> 2x4xT",
        "%m = vector.create_mask %c2, %c3, %c2 : vector<2x4x3xi1>\n%R = vector.mask %m { vector.contract "
        f"{maps('m, k', 'k, n', 'm, n')} %A, %B, %C : $A, $B into $C }} : vector<2x4x3xi1> -> $R",
    ),
    "dot": ("4xT -> 1xT", as_vector(f"%x = vector.contract {maps('k', 'k', '', dims='k')} %A, %A, %pad : $A, $A into T")),
    "outerproduct": ("3xT, 4xT, 3x4xT -> 3x4xT", "%R = vector.outerproduct %A, %B, %C {kind = #vector.kind<maxui>} : $A, $B"),
    "masked outerproduct": ("3xT, 4xT, 3x4xT -> 3x4xT", f"{MASK}%R = vector.mask %m {{ vector.outerproduct %A, %B, %C : $A, $B }} : vector<3x4xi1> -> $R"),
    "axpy": ("3xT -> 3xT", "%R = vector.outerproduct %A, %pad : $A, T"),
    "fma": ("2x3xf32, 2x3xf32 -> 2x3xf32", "%R = vector.fma %A, %B, %A : $A"),
    "multi_reduction": ("2x3x4xT, 3xT -> 3xT", "%R = vector.multi_reduction <mul>, %A, %B [0, 2] : $A to $R"),
    "masked multi_reduction": ("3x4xT, 3xT -> 3xT", f"{MASK}%R = vector.mask %m {{ vector.multi_reduction <add>, %A, %B [1] : $A to $R }} : vector<3x4xi1> -> $R"),
    "broadcast": ("3x1xT -> 2x3x4xT", "%R = vector.broadcast %A : $A to $R"),
    "transpose": ("2x3x4xT -> 8x3xT", "%t = vector.transpose %A, [2, 0, 1] : $A to vector<4x2x3xT>\n%R = vector.shape_cast %t : vector<4x2x3xT> to $R"),
    "bitcast": ("2x2xT -> 2x8xi8", "%R = vector.bitcast %A : $A to $R"),
    "bitcast of bits": ("2xi8 -> 16xT", "%t = vector.bitcast %A : $A to vector<16xi1>\n%R = arith.extui %t : vector<16xi1> to $R"),
    "extract and insert": ("3x4xT -> 3x4xT", "%x = vector.extract %A[1, %c2] : T from $A\n%row = vector.extract %A[2] : vector<4xT> from $A\n%t = vector.insert %x, %A[2, 0] : T into $A\n%R = vector.insert %row, %t[0] : vector<4xT> into $A"),
    "strided slices": (
        "3x4xT, 2x3x5xT -> 2x3x5xT",
        "%t = vector.extract_strided_slice %A {offsets = [1], sizes = [2], strides = [1]} : $A to vector<2x4xT>\n"
        "%R = vector.insert_strided_slice %t, %B {offsets = [1, 0, 1], strides = [1, 1]} : vector<2x4xT> into $B",
    ),
    "shuffle": ("2x3xT, 1x3xT -> 4x3xT", "%R = vector.shuffle %A, %B [2, 0, 0, 1] : $A, $B"),
    "interleave": ("2x3xT, 2x3xT -> 2x6xT", "%R = vector.interleave %A, %B : $A -> $R"),
    "deinterleave": ("6xT -> 3xT", "%x, %y = vector.deinterleave %A : $A -> $R\n%R = arith.subi %x, %y : $R"),
    "elements": ("3xT -> 2x2xT", "%x:3 = vector.to_elements %A : $A\n%R = vector.from_elements %x#2, %pad, %x#0, %x#1 : $R"),
    "step": ("4xT -> 4xT", "%i = vector.step : vector<4xindex>\n%R = arith.index_cast %i : vector<4xindex> to $R"),
    "constant_mask": ("3x4xT, 3x4xT -> 3x4xT", "%m = vector.constant_mask [2, 1] : vector<3x4xi1>\n%R = arith.select %m, %A, %B : vector<3x4xi1>, $R"),
    "affine load": ("6xT -> 2xT", f"{BUFFER}%R = affine.vector_load %t[%c1 * 2 + 1] : memref<6xi32>, $R"),
    "affine store": ("6xT, 2xT -> 6xT", f"{BUFFER}affine.vector_store %B, %t[%c7 floordiv 2] : memref<6xi32>, $B{READ_BACK}"),
    "rank 0": ("T -> T", "%R = arith.muli %A, %A : $R"),
}  # fmt: skip


def jit(text, arrays):
    lowered = irviz.lower(
        text,
        passes="lower-affine,func.func(lower-vector-mask,lower-vector-multi-reduction),one-shot-bufferize{bufferize-function-"
        "boundaries function-boundary-type-conversion=identity-layout-map copy-before-write},convert-vector-to-scf,"
        "convert-vector-to-llvm{vector-contract-lowering=outerproduct}",
    )
    assert lowered.failure is None, lowered.failure.message
    return run_jit(lowered.stages[-1].text, "main", arrays)


@pytest.mark.parametrize("name", CASES)
def test_an_op_gives_what_the_jit_gives(name):
    text = on_vectors(*CASES[name])
    arrays = small_inputs(text)
    assert_same(run(text, *arrays), jit(text, arrays))


@pytest.mark.parametrize(
    ("element", "kinds"),
    [("i8", "add mul minsi minui maxsi maxui and or xor"), ("f32", "add mul minnumf maxnumf minimumf maximumf")],
)
def test_every_kind_of_reduction(element, kinds):
    kinds, lines = kinds.split(), [BITS, "%acc = vector.extract %A[1] : T from $A"]
    for kind in kinds:
        plain = f"vector.reduction <{kind}>, %A : $A into T"
        lines += [f"%{kind}0 = {plain}", f"%{kind}1 = vector.reduction <{kind}>, %A, %acc : $A into T"]
        lines += [f"%{kind}2 = vector.mask %m {{ {plain} }} : vector<4xi1> -> T"]
    lines.append(f"%R = vector.from_elements {', '.join(f'%{kind}{n}' for kind in kinds for n in range(3))} : $R")
    text = on_vectors(f"4xT -> {3 * len(kinds)}xT", "\n".join(lines), element)
    for lanes in ([5, -100, 3, -2], [1, np.nan if element == "f32" else 0, 7, 4]):
        array = np.array(lanes, "f4" if element == "f32" else "i1")
        assert_same(run(text, array), jit(text, [array]))


@pytest.mark.parametrize(
    ("inclusive", "sums"), [("true", [[1, 3, 6], [4, 9, 15]]), ("false", [[10, 11, 13], [20, 24, 29]])]
)
def test_scan(inclusive, sums):
    body = f"%R, %last = vector.scan <add>, %A, %B {{inclusive = {inclusive}, reduction_dim = 1}} : $A, $B"
    assert run(on_vectors("2x3xT, 2xT -> 2x3xT", body), [[1, 2, 3], [4, 5, 6]], [10, 20])[0].tolist() == sums


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("%R = vector.transfer_read %a[%c1], %pad {in_bounds = [true]} : $a, $R", r"lane \[3\] .* reads %a\[4\].*in_bounds"),
        ("%w = vector.transfer_write %A, %a[%c2] {in_bounds = [true]} : $A, $a\n%R = arith.addi %A, %A : $R", r"writes %a\[4\]"),
        ("%R = vector.transfer_read %a[%c1], %pa : $a, $R", r"element \[3\] of the result is poison"),
        ("%R = vector.shuffle %A, %A [0, -1, 2, 3] : $A, $A", r"element \[1\] .* -1"),
        ("%R = vector.insert %pad, %A[%c4] : T into $A", "outside the vector"),
        (f"{BITS}{PICKS}%R = vector.gather %a[%c0] [%i], %m, %A : $a, vector<4xi32>, vector<4xi1>, $A into $R", r"reads %a\[4\]"),
        (f"{BITS}%i = arith.constant dense<1> : $A\n%w = vector.scatter %a[%c0] [%i], %m, %A : $a, $A, vector<4xi1>, $A -> $a\n%R = arith.addi %A, %A : $R", "same cell"),
        ("%v = vector.transfer_read %a[%c1], %pa : $a, $R\n" + as_vector("%x = vector.reduction <add>, %v : $A into T"), "poison"),
    ],
    ids=range(8),
)  # fmt: skip
def test_undefined(body, words):
    with pytest.raises(UndefinedBehaviour, match=words):
        run(on_vectors("4xT -> 4xT", body), [1, 2, 3, 4])


@pytest.mark.parametrize(("kind", "total"), [("add", 9), ("mul", 24), ("maxsi", 4)])
def test_lanes_that_are_masked_off_leave_the_result_defined(kind, total):
    body = (
        "%m = vector.create_mask %c3 : vector<4xi1>\n"
        "%v = vector.mask %m { vector.transfer_read %a[%c1], %pa {in_bounds = [true]} : $a, $R } : vector<4xi1> -> $R\n"
    ) + as_vector(f"%x = vector.mask %m {{ vector.reduction <{kind}>, %v : $A into T }} : vector<4xi1> -> T")
    assert run(on_vectors("4xT -> 4xT", body), [1, 2, 3, 4])[0].tolist() == [total] * 4


def test_vectors_are_arguments_and_results_and_elements():
    text = """func.func @f(%v: vector<2xf32>, %rows: memref<3xvector<2xf32>>) -> vector<2xf32> {
      %c1 = arith.constant 1 : index
      %tail = memref.subview %rows[1] [2] [1] : memref<3xvector<2xf32>> to memref<2xvector<2xf32>, strided<[1], offset: 1>>
      %row = vector.load %tail[%c1] : memref<2xvector<2xf32>, strided<[1], offset: 1>>, vector<2xf32>
      %root = math.sqrt %v : vector<2xf32>
      %r = arith.addf %root, %row : vector<2xf32>
      return %r : vector<2xf32>
    }"""
    assert run(text, [4, 9], [[0, 0], [0, 0], [10, 20]])[0].tolist() == [12, 23]
    assert irviz.lower(text, passes="canonicalize").check().outcome == "agrees"


def test_scalable_vectors_say_that_they_cannot_be_run():
    body = "%s = vector.broadcast %pad : T to vector<[4]xT>\n" + as_vector(
        "%x = vector.reduction <add>, %s : vector<[4]xT> into T"
    )
    with pytest.raises(CannotRun, match="scalable"):
        run(on_vectors("4xT -> 4xT", body), [1, 2, 3, 4])


def test_the_cells_of_each_lane():
    module = stage_of(on_vectors(*CASES["turned read"]))._module
    read = next(op for op in module.ops if op.results and op.results[0].name == "%R")
    mask = np.array([[1, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 0]], bool)
    lanes = lanes_of(read, [np.zeros((3, 4)), 0, 2, 9, mask])
    assert [axis[1, 0] for axis in lanes.cells] == [0, 3]
    assert lanes.masked.tolist() == (~mask.T).tolist()
    assert np.argwhere(lanes.padded).tolist() == [[2, 0], [2, 1]]
    assert lanes.active.sum() == 4 and not lanes.stray.any()


def test_fma_on_arrays_rounds_once():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 3000)) * 10.0 ** random.integers(-9, 9, (2, 3000))
    c = np.where(random.random(3000) < 0.5, -a * b, a * b * 2.0 ** random.integers(-60, 60, 3000))
    assert fma(a, b, c).tolist() == [
        float(Fraction(x) * Fraction(y) + Fraction(z)) for x, y, z in zip(a, b, c, strict=True)
    ]


@pytest.mark.parametrize(("kind", "element"), [("add", "f32"), ("minnumf", "f32"), ("mul", "i16"), ("maxui", "i16")])
def test_a_masked_reduction_runs_in_the_llvm_dialect(kind, element):
    text = f"""func.func @f(%a: vector<5x{element}>, %m: vector<5xi1>, %c: {element}) -> {element} {{
      %r = vector.mask %m {{ vector.reduction <{kind}>, %a, %c : vector<5x{element}> into {element} }} : vector<5xi1> -> {element}
      return %r : {element} }}"""
    trace = irviz.lower(text, to="llvm")
    assert "llvm.intr.vp.reduce" in trace.stages[-1].text and trace.check().outcome == "agrees"
