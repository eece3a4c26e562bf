func.func @uint8_scale(%x: !torch.vtensor<[4],ui8>) -> !torch.vtensor<[4],f32> {
  %int255 = torch.constant.int 255
  %y = torch.aten.div.Scalar %x, %int255 : !torch.vtensor<[4],ui8>, !torch.int -> !torch.vtensor<[4],f32>
  return %y : !torch.vtensor<[4],f32>
}
