func.func @roll(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %int6 = torch.constant.int 6
  %shifts = torch.prim.ListConstruct %int6 : (!torch.int) -> !torch.list<int>
  %int0 = torch.constant.int 0
  %axes = torch.prim.ListConstruct %int0 : (!torch.int) -> !torch.list<int>
  %y = torch.aten.roll %x, %shifts, %axes : !torch.vtensor<[4],f32>, !torch.list<int>, !torch.list<int> -> !torch.vtensor<[4],f32>
  return %y : !torch.vtensor<[4],f32>
}
