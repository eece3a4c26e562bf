"""Arithmetic on `index`, which is `arith`'s on 64 bits under other names."""

from irviz.executor.dialects.arith import CASTS, INTEGER_OPS, INTEGER_PREDICATES
from irviz.executor.scalars.formulas import Formula, define

_NAMES = "add sub mul divs divu ceildivs ceildivu floordivs rems remu and or xor shl shrs shru maxs maxu mins minu"

define({f"index.{name}": INTEGER_OPS[f"{name}i"] for name in _NAMES.split()})
define(
    {
        "index.casts": CASTS["index_cast"],
        "index.castu": CASTS["index_castui"],
        "index.cmp": lambda op: Formula(INTEGER_PREDICATES[op.attributes["pred"]], converts=False),
    }
)
