"""Plant one fault in a correct stage. Does irviz find it with no inputs given, and name the very op?"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

import irviz
from conformance.corpus import WRONG_ANSWERS
from conformance.mutation.mutant import Fault, Mutant, Stage
from conformance.mutation.proofs import is_proved_equal
from conformance.mutation.stages import LEVELS, programs, stages_of
from conformance.mutation.witnesses import has_witness
from irviz.api.trace import record_of
from irviz.ir.dataflow import ancestors
from irviz.ir.traits.structure import CONSTANTS, CONTAINERS

SEED = 4
PER_LEVEL = 130
_ATTEMPTS_PER_MUTANT = 20


@dataclass(frozen=True)
class Score:
    mutant: Mutant
    outcome: str
    named: bool
    """Whether the op that is blamed is the very one that was changed."""
    near: bool
    """Whether it is that op, one that holds it or, for a constant, one that takes it."""
    is_live: bool
    """Whether any inputs are known on which the mutant gives another answer."""
    explanation: str
    is_proved_equal: bool

    @property
    def caught(self) -> bool:
        return self.outcome in WRONG_ANSWERS


def _plant(text: str, seed: int) -> Fault | str:
    from conformance.mutation.planting import plant

    return plant(text, seed)


def mutants(stages: Sequence[Stage], per_level: int, seed: int = SEED) -> tuple[list[Mutant], Counter[str]]:
    """Distinct mutants, as many at each level, and why others were left out."""
    rng, left_out = random.Random(seed), Counter[str]()
    found: list[Mutant] = []
    with ProcessPoolExecutor(1, get_context("spawn")) as planter:
        for level in LEVELS:
            pool, made = [stage for stage in stages if stage.level == level], {}
            for _ in range(per_level * _ATTEMPTS_PER_MUTANT if pool else 0):
                stage = rng.choice(pool)
                fault = planter.submit(_plant, stage.text, rng.getrandbits(32)).result()
                if isinstance(fault, str):
                    left_out[fault] += 1
                elif made.setdefault(fault.text, Mutant(stage, fault)) and len(made) == per_level:
                    break
            found += made.values()
    return found, left_out


def score(mutant: Mutant, before: str, is_live: bool | None = None) -> Score:
    trace = irviz.compare(before, mutant.fault.text)
    verdict = trace.check()
    module = record_of(trace).stages[-1].module
    planted = [module.ops[op_id] for op_id in mutant.fault.op_ids]
    holders = [op for op in ancestors(module, planted[-1]) if op.name not in CONTAINERS]
    takers = [op for each in planted if each.label in CONSTANTS for op in module.users.get(each.results[0], ())]
    # Undefined behaviour of the correct stage, which no pass is blamed for, is not the fault that was planted.
    outcome = verdict.outcome if verdict.culprit or verdict.outcome == "agrees" else "incomplete"
    blamed = verdict.faulty_op
    is_equal = False
    if is_live is None:
        is_live = outcome in WRONG_ANSWERS or has_witness(trace, verdict.inputs)
        if outcome == "agrees":
            has_proof = "this is a proof" in verdict.explanation
            is_equal = has_proof or is_proved_equal(trace, mutant.fault.op_ids, verdict.inputs)
        if is_live and is_equal:
            raise AssertionError(f"A proof is unsound: {mutant.stage.program}, {mutant.fault.change}")
    named, near = blamed in planted, blamed in planted + holders + takers
    return Score(mutant, outcome, named, near, is_live, verdict.explanation, is_equal)


def measures(own: Sequence[Score], previous: Sequence[Score]) -> dict[str, tuple[int, int]]:
    live = [each for each in previous if each.is_live]
    counted = {
        "Caught with no inputs given": [each.caught for each in own],
        "The planted op is named": [each.named for each in own],
        "Live mutants: caught with no inputs given": [each.caught for each in own if each.is_live],
        "Live mutants, behind a pass: the planted op is named": [each.named for each in live],
        "Live mutants, behind a pass: it or a neighbour is named": [each.near for each in live],
    }
    return {name: (sum(met), len(met)) for name, met in counted.items()}


def scores(planted: Iterable[Mutant]) -> tuple[list[Score], list[Score]]:
    """Against the stage that each was planted in, and against the one before it: a pass and a fault at once."""
    own = [each for mutant in planted if not (each := score(mutant, mutant.stage.text)).is_proved_equal]
    return own, [score(each.mutant, before, each.is_live) for each in own if (before := each.mutant.stage.previous)]


def correct_stages() -> list[Stage]:
    return [stage for program in programs() for stage in stages_of(*program)]


def run(seed: int = SEED) -> dict[str, tuple[int, int]]:
    return measures(*scores(mutants(correct_stages(), PER_LEVEL, seed)[0]))
