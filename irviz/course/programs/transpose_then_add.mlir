// x.T + bias, as three ops.
func.func @transpose_then_add(%x: tensor<2x3xf32>, %bias: tensor<2xf32>) -> tensor<3x2xf32> {
  %turned = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %wide = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<2xf32>) -> tensor<3x2xf32>
  %y = stablehlo.add %turned, %wide : tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
