func.func @square_plus(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %square = stablehlo.multiply %x, %x : tensor<2x3xf32>
  %sum = stablehlo.add %square, %y : tensor<2x3xf32>
  return %sum : tensor<2x3xf32>
}
