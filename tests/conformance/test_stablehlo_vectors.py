import pytest

import irviz
from conformance.stablehlo_vectors import run

VECTOR = """
func.func @main() -> tensor<i8> {
  %x = stablehlo.constant dense<100> : tensor<i8>
  %expected = stablehlo.constant dense<SUM> : tensor<i8>
  %sum = stablehlo.add %x, %x : tensor<i8>
  stablehlo.custom_call @check.expect_eq(%sum, %expected) : (tensor<i8>, tensor<i8>) -> ()
  return %sum : tensor<i8>
}"""


def test_only_a_vector_whose_check_passes_counts(tmp_path):
    (tmp_path / "right.mlir").write_text(VECTOR.replace("SUM", "-56"))
    (tmp_path / "wrong.mlir").write_text(VECTOR.replace("SUM", "127"))
    (tmp_path / "unchecked.mlir").write_text(VECTOR.replace("SUM", "0").replace("stablehlo.custom", "// "))
    figures = run(tmp_path, lower=True)
    assert (figures["vectors"], figures["right"], figures["outcomes"]) == (3, 1, {"agrees": 3})
    assert "is -56, but the check expects 127" in figures["wrong"]["wrong"]


def test_a_folder_with_no_vectors_is_an_error(tmp_path):
    with pytest.raises(irviz.IrvizError, match="no .mlir files"):
        run(tmp_path)
