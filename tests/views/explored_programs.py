"""Programs for the tests of the text, graph and explorer."""

MARKUP = "</script><img src=x onerror=alert(1)>&amp;"

WITH_MARKUP = f"""
func.func @"f{MARKUP}"(%x: tensor<2xf32>) -> tensor<2xf32> {{
  %true = arith.constant true
  cf.assert %true, "{MARKUP}"
  %y = arith.addf %x, %x {{note = "{MARKUP}"}} : tensor<2xf32>
  return %y : tensor<2xf32>
}}
"""

MATMUL = """
func.func @matmul(%a: !torch.vtensor<[2,3],f32>, %b: !torch.vtensor<[3,4],f32>) -> !torch.vtensor<[2,4],f32> {
  %c = torch.aten.mm %a, %b : !torch.vtensor<[2,3],f32>, !torch.vtensor<[3,4],f32> -> !torch.vtensor<[2,4],f32>
  return %c : !torch.vtensor<[2,4],f32>
}
"""


def chain(length):
    """Four ops for each link: a linalg op, and three in its body."""
    links = "".join(
        f"""
  %v{number + 1} = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}
      outs(%v{number} : tensor<4xf32>) {{
  ^bb0(%old: f32):
    %negated = arith.negf %old : f32
    %sum = arith.addf %negated, %one : f32
    linalg.yield %sum : f32
  }} -> tensor<4xf32>"""
        for number in range(length)
    )
    return f"""func.func @chain(%v0: tensor<4xf32>) -> tensor<4xf32> {{
  %one = arith.constant 1.0 : f32{links}
  return %v{length} : tensor<4xf32>
}}"""
