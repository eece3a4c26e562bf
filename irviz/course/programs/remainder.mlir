func.func @remainder(%a: !torch.vtensor<[4],si32>, %b: !torch.vtensor<[4],si32>) -> !torch.vtensor<[4],si32> {
  %y = torch.aten.remainder.Tensor %a, %b : !torch.vtensor<[4],si32>, !torch.vtensor<[4],si32> -> !torch.vtensor<[4],si32>
  return %y : !torch.vtensor<[4],si32>
}
