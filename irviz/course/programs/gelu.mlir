func.func @gelu(%x: !torch.vtensor<[5],f32>) -> !torch.vtensor<[5],f32> {
  %mode = torch.constant.str "tanh"
  %y = torch.aten.gelu %x, %mode : !torch.vtensor<[5],f32>, !torch.str -> !torch.vtensor<[5],f32>
  return %y : !torch.vtensor<[5],f32>
}
