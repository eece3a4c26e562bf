func.func @uint8_max(%x: !torch.vtensor<[4],ui8>) -> !torch.vtensor<[],ui8> {
  %y = torch.aten.max %x : !torch.vtensor<[4],ui8> -> !torch.vtensor<[],ui8>
  return %y : !torch.vtensor<[],ui8>
}
