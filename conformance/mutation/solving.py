"""Asks z3 whether a mutant gives its stage's answer on every input on which the stage is defined."""

import numpy as np
import z3

from conformance.mutation.symbolic import Run, cells, shape_of, sort_in
from conformance.mutation.terms import Term, Unknown, are_equal, either
from irviz.errors import IrvizError
from irviz.ir import Module

_MOST_WORK = 3_000_000
"""In z3's own units, so that the same is proved on every machine. It is some seconds."""


def agrees_on_all_inputs(original: Module, mutant: Module) -> bool:
    """False if they do not, or if that is not known."""
    try:
        arguments = [
            cells(shape_of(value), lambda at, value=value: Term(z3.FreshConst(sort_in(value))))
            for value in original.symbols[original.entry].body.arguments
        ]
        before, after = Run(original, arguments), Run(mutant, arguments)
    except (Unknown, IrvizError, IndexError):
        return False
    if [each.shape for each in before.outputs] != [each.shape for each in after.outputs]:
        return False
    pairs = [
        (old[at], new[at])
        for old, new in zip(before.outputs, after.outputs, strict=True)
        for at in np.ndindex(old.shape)
    ]
    is_defined = z3.Not(either(*before.stops, *(old.poison for old, _ in pairs)))
    faults = [
        either(*after.stops),
        *(either(new.poison, z3.Not(are_equal(old.number, new.number))) for old, new in pairs),
    ]
    return all(_is_impossible(fault) or _is_impossible(z3.And(is_defined, fault)) for fault in faults)


def _is_impossible(condition: z3.BoolRef) -> bool:
    solver = z3.SimpleSolver()
    solver.set(rlimit=_MOST_WORK)
    return solver.check(z3.simplify(condition)) == z3.unsat
