from conformance import onnx_nodes


def test_a_sample_runs_and_a_wrong_answer_is_put_down_to_its_pass():
    cases = {case.name: case for case in onnx_nodes.node_tests()}
    quick = [name for name in sorted(cases) if "expanded" not in name][::60]
    figures = onnx_nodes.figures_of([onnx_nodes.judge(cases[name]) for name in {*quick, "test_hammingwindow"}])
    assert figures["scored"] >= 10
    assert figures["last_stage_runs"] >= 0.9 * figures["scored"]
    assert figures["every_stage_runs"] >= 0.8 * figures["scored"]
    assert figures["unconfirmed"] == []
    assert figures["compiler_bugs"]["test_hammingwindow"] == "convert-torch-onnx-to-torch"
    assert "`hammingwindow`" in onnx_nodes.findings(figures)
