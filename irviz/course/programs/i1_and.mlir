func.func @and(%a: !torch.vtensor<[3,4,5],i1>, %b: !torch.vtensor<[5],i1>) -> !torch.vtensor<[3,4,5],i1>
    attributes {torch.onnx_meta.ir_version = 7 : si64, torch.onnx_meta.opset_version = 14 : si64} {
  %both = torch.operator "onnx.And"(%a, %b) : (!torch.vtensor<[3,4,5],i1>, !torch.vtensor<[5],i1>) -> !torch.vtensor<[3,4,5],i1>
  return %both : !torch.vtensor<[3,4,5],i1>
}
