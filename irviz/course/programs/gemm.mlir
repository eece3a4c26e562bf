func.func @gemm(%a: !torch.vtensor<[2,2],f32>, %b: !torch.vtensor<[2,2],f32>) -> !torch.vtensor<[2,2],f32>
    attributes {torch.onnx_meta.ir_version = 9 : si64, torch.onnx_meta.opset_version = 19 : si64} {
  %y = torch.operator "onnx.Gemm"(%a, %b) {torch.onnx.alpha = 2.000000e+00 : f32} : (!torch.vtensor<[2,2],f32>, !torch.vtensor<[2,2],f32>) -> !torch.vtensor<[2,2],f32>
  return %y : !torch.vtensor<[2,2],f32>
}
