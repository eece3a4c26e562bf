func.func @matmul(%a: !torch.vtensor<[2,4],f32>, %b: !torch.vtensor<[4,3],f32>) -> !torch.vtensor<[2,3],f32> {
  %y = torch.aten.mm %a, %b : !torch.vtensor<[2,4],f32>, !torch.vtensor<[4,3],f32> -> !torch.vtensor<[2,3],f32>
  return %y : !torch.vtensor<[2,3],f32>
}
