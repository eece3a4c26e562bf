func.func @log_sum_exp(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[1],f32>
    attributes {torch.onnx_meta.ir_version = 9 : si64, torch.onnx_meta.opset_version = 19 : si64} {
  %y = torch.operator "onnx.ReduceLogSumExp"(%x) : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[1],f32>
  return %y : !torch.vtensor<[1],f32>
}
