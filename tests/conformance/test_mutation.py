"""A small draw of the mutation benchmark, and its second opinion."""

import numpy as np
import pytest
import z3

import irviz
from conformance.mutation import mutants, scores
from conformance.mutation.chains import chain
from conformance.mutation.proofs import is_proved_equal
from conformance.mutation.solving import agrees_on_all_inputs
from conformance.mutation.stages import stages_of
from conformance.mutation.terms import modelled, sort_of, term_of
from conformance.mutation.witnesses import has_witness
from irviz.api.trace import record_of
from irviz.checking.inputs.values import corner_values


def test_planted_faults_are_caught_and_named():
    planted, _ = mutants(stages_of("chain", chain("stablehlo", 1), None), per_level=4)
    own, behind_a_pass = scores(planted)
    assert len(own) == 20 and len({each.mutant.fault.kind for each in own}) >= 4
    assert [each.mutant.fault.change for each in own if each.is_live and not each.named] == []
    assert sum(each.near for each in behind_a_pass) >= 0.75 * len(behind_a_pass)


def test_a_witness_is_found_only_for_a_mutant_that_changes_something():
    def larger(predicate):
        return f"""func.func @f(%a: i32, %b: i32) -> i32 {{
          %first = arith.cmpi {predicate}, %a, %b : i32
          %r = arith.select %first, %a, %b : i32
          return %r : i32
        }}"""

    like = [np.zeros((), np.int32)] * 2
    assert has_witness(irviz.compare(larger("sgt"), larger("ugt")), like)
    assert not has_witness(irviz.compare(larger("sgt"), larger("sge")), like)


LOCAL = """func.func @f(%a: f32, %b: f32) -> f32 {
  %cell = memref.alloc() : memref<f32>
  %first = arith.cmpf ogt, %a, %b : f32
  %larger = arith.select %first, %a, %b : f32
  memref.store %larger, %cell[] : memref<f32>
  %kept = memref.load %cell[] : memref<f32>
  return RESULT : f32
}"""
FIXED = """func.func @f(%a: i32) -> i32 {
  %one = arith.constant 1 : i32
  %other = arith.constant OTHER : i32
  %sum = arith.addi %one, %other : i32
  %r = arith.muli %a, %sum : i32
  return %r : i32
}"""
BITS = "func.func @f(%a: i1, %b: i1) -> i1 {\n%r = arith.andi %a, %b : i1\nreturn %r : i1\n}"


@pytest.mark.parametrize(
    ("text", "right", "wrong", "op", "is_equal"),
    [
        (LOCAL.replace("RESULT", "%a"), "ogt", "olt", "arith.cmpf", True),
        (LOCAL.replace("RESULT", "%kept"), "ogt", "olt", "arith.cmpf", False),
        (FIXED.replace("OTHER", "0"), "addi", "subi", "arith.subi", True),
        (FIXED.replace("OTHER", "2"), "addi", "subi", "arith.subi", False),
        (BITS, "andi", "muli", "arith.muli", True),
        (BITS, "andi", "ori", "arith.ori", False),
    ],
)
def test_only_a_mutant_that_changes_nothing_is_proved_equal(text, right, wrong, op, is_equal):
    trace = irviz.compare(text, text.replace(right, wrong))
    planted = [each.id for each in record_of(trace).stages[-1].module.ops if each.name == op]
    assert is_proved_equal(trace, planted, trace.check().inputs) == is_equal


def scalars(type_, body, result=None):
    return f"func.func @f(%a: {type_}, %b: {type_}) -> {result or type_} {{\n{body}\nreturn %r : {result or type_}\n}}"


DISTANCE = scalars("f32", "%d = arith.subf %a, %b : f32\n%r = math.absf %d : f32")
LARGER = scalars("f32", "%p = arith.cmpf ogt, %a, %b : f32\n%r = arith.select %p, %a, %b : f32")
MASKED = scalars("i32", "%z = arith.subi %a, %a : i32\n%s = arith.addi %a, %b : i32\n%r = arith.andi %s, %z : i32")


@pytest.mark.parametrize(
    ("text", "right", "wrong", "is_equal"),
    [
        (DISTANCE, "subf %a, %b", "subf %b, %a", True),
        (DISTANCE.replace("absf", "exp"), "subf %a, %b", "subf %b, %a", False),
        (LARGER, "ogt", "oge", True),
        (LARGER, "ogt", "ugt", False),
        (MASKED, "addi", "muli", True),
        (MASKED, "addi", "shli", False),  # poison is not masked
        (MASKED, "addi", "divsi", False),
    ],
)
def test_the_solver_minds_nan_poison_and_undefined_behaviour(text, right, wrong, is_equal):
    stages = record_of(irviz.compare(text, text.replace(right, wrong))).stages
    assert agrees_on_all_inputs(*(stage.module for stage in stages)) == is_equal


@pytest.mark.parametrize("op", ["addf", "subf", "mulf", "maximumf", "minimumf", "cmpf one,", "cmpf uge,"])
def test_the_solvers_floats_allow_what_the_executor_gives(op):
    result = "i1" if "cmpf" in op else "f32"
    trace = irviz.lower(scalars("f32", f"%r = arith.{op} %a, %b : f32", result), passes=[])
    planted = record_of(trace).input.ops[2]
    values, rng = corner_values(np.dtype("f4"), (), True), np.random.default_rng(0)
    specials = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 1])
    solver = z3.SimpleSolver()
    for a, b in [*((a, b) for a in specials for b in specials), *rng.choice(values, (20, 2))]:
        wanted = np.asarray(trace.stages[0].run(a, b)).reshape(())
        made = modelled(planted, [term_of(a), term_of(b)], sort_of(wanted.dtype))
        solver.add(z3.simplify(made.term.number == term_of(wanted).number))
    assert solver.check() == z3.sat
