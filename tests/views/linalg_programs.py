"""Small linalg programs for the tests of the indexing maps."""

import irviz

PRODUCT_SUM = "%p = arith.mulf %e0, %e1 : f32\n%r = arith.addf %acc, %p : f32"


def tensor(shape, element="f32", kind="tensor"):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def generic(loops, *operands, body="%r = arith.negf %e0 : f32", reductions=(), element="f32", kind="tensor"):
    """The stage of a function of one linalg.generic. Each operand is (name, shape, indices), the output last.

    The body finds the inputs in %e0, %e1, ... and the output in %acc, and leaves its answer in %r.
    """
    dims = ", ".join(f"d{loop}" for loop in range(loops))
    types = [tensor(shape, element, kind) for _, shape, _ in operands]
    names = [f"%{name}" for name, _, _ in operands]
    maps = ", ".join(f"affine_map<({dims}) -> ({indices})>" for _, _, indices in operands)
    kinds = ", ".join('"reduction"' if loop in reductions else '"parallel"' for loop in range(loops))
    elements = ", ".join(f"{name}: {element}" for name in [*(f"%e{n}" for n in range(len(operands) - 1)), "%acc"])
    ins = f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])})" if names[:-1] else ""
    gives = f"-> {types[-1]}" if kind == "tensor" else ""
    return read(f"""
        func.func @f({_arguments(names, types)}) {gives} {{
          {"%y = " if gives else ""}linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
              {ins} outs({names[-1]} : {types[-1]}) {{
          ^bb0({elements}):
            {body}
            linalg.yield %r : {element}
          }} {gives}
          return {f"%y : {types[-1]}" if gives else ""}
        }}""")


def named(op, *operands, attributes=""):
    """The stage of a function of one named op. Each operand is (name, shape), the output last."""
    names, types = [f"%{name}" for name, _ in operands], [tensor(shape) for _, shape in operands]
    return read(f"""
        func.func @f({_arguments(names, types)}) -> {types[-1]} {{
          %y = linalg.{op} {attributes} ins({", ".join(names[:-1])} : {", ".join(types[:-1])})
              outs({names[-1]} : {types[-1]}) -> {types[-1]}
          return %y : {types[-1]}
        }}""")


def matmul(rows=2, inner=4, columns=3):
    return named("matmul", ("a", (rows, inner)), ("b", (inner, columns)), ("c", (rows, columns)))


def convolution(channels=2, filters=3, side=5):
    image, result = (1, channels, side, side), (1, filters, side - 2, side - 2)
    return named("conv_2d_nchw_fchw", ("image", image), ("filter", (filters, channels, 3, 3)), ("init", result))


def _arguments(names, types):
    return ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))


def read(text):
    return irviz.lower(text, passes=[]).stages[0]
