// The second bug of the PReLU story, rebuilt: the map is repaired, and the body is as it was then.
#each = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#channel = affine_map<(d0, d1, d2) -> (d1)>
func.func @prelu(%x: tensor<2x4x3xf32>, %slope: tensor<4xf32>) -> tensor<2x4x3xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x4x3xf32>
  %y = linalg.generic {indexing_maps = [#each, #channel, #each], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %slope : tensor<2x4x3xf32>, tensor<4xf32>) outs(%empty : tensor<2x4x3xf32>) {
  ^bb0(%x_in: f32, %slope_in: f32, %out: f32):
    %positive = arith.cmpf ugt, %x_in, %zero : f32
    %scaled = arith.mulf %x_in, %zero : f32
    %chosen = arith.select %positive, %x_in, %scaled : f32
    linalg.yield %chosen : f32
  } -> tensor<2x4x3xf32>
  return %y : tensor<2x4x3xf32>
}
