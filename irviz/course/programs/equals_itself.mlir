func.func @equals_itself(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],i1> {
  %y = torch.aten.eq.Tensor %x, %x : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[4],i1>
  return %y : !torch.vtensor<[4],i1>
}
