"""MLIR as people really have it."""

import io
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irviz
from irviz import limits
from irviz.errors import LimitExceeded, SourceError, UsageError
from irviz.sources.load import from_stream, load
from tests.corpus import CASES

CLEAN = """#id = affine_map<(d0) -> (d0)>
func.func @double(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<3xf32>) outs(%x : tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %a : f32
    linalg.yield %sum : f32
  } -> tensor<3xf32>
  return %y : tensor<3xf32>
}
"""
OTHER = CLEAN.replace("@double", "@square").replace("addf", "mulf")


def each_line(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


DISGUISES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "fence": lambda text: f"```mlir\n{text}```\n",
    "tilde fence": lambda text: f"~~~\n{text}~~~\n",
    "fence on the same lines": lambda text: f"```{text.strip()}```",
    "issue": lambda text: f"### What happened?\nI ran `opt` (twice:\n```py\nx = f(1)\n```\n```\n{text}```\nAny idea?",
    "prose with no fence": lambda text: f"Here's my IR:\n\n{text}\nThanks, and sorry for the 5\" screenshot.",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "zero-width spaces": lambda text: text.replace("%x", "%x\u200b"),
    "forum punctuation": lambda text: text.replace('"parallel"', "\u201cparallel\u201d").replace("->", "\u2192"),
    "html entities": lambda text: text.replace("<", "&lt;").replace(">", "&gt;"),
    "reply": lambda text: each_line("> ", text),
    "ci log": lambda text: each_line("2024-05-06T07:08:09.123Z ", text),
    "colours": lambda text: text.replace("func.func", "\x1b[1mfunc.func\x1b[0m"),
    "lit": lambda text: f"// RUN: opt %s | FileCheck %s\n// CHECK-LABEL: func @other(\n// CHECK: error: {{{{.*\n{text}",
    "empty chunks": lambda text: f"// -----\n{text}\n// -----\n",
    "old func": lambda text: text.replace("func.func", "func").replace("arith.addf", "addf"),
    "locations": lambda text: text.replace(": f32\n", ': f32 loc(callsite("a)":1:2 at #loc7))\n') + "#loc = loc(#loc9)",
    "alias in another block": lambda text: text.replace("\nfunc", "\n\nand then\n\nfunc"),
    "double spacing": lambda text: text.replace("\n", "\n\n"),
}


def read(source, **options):
    return irviz.lower(source, passes=[], **options).stages[0]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_gives_the_same_program_as_clean_text(disguise):
    assert read(DISGUISES[disguise](CLEAN)).text == read(CLEAN).text


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_syntax_error_names_the_line_as_the_user_sees_it(disguise):
    text = DISGUISES[disguise](CLEAN.replace("linalg.yield", "linalg.yeild"))
    number = next(number for number, line in enumerate(text.splitlines(), 1) if "yeild" in line)
    with pytest.raises(SourceError, match=rf"Line {number}, .*\n.*yeild.*\n +\^"):
        read(text)


def test_clean_programs_reach_the_parser_untouched():
    programs = [case["program"] for case in CASES.values()]
    programs += [path.read_text() for path in files("irviz.course").joinpath("programs").glob("*.mlir")]
    for program in programs:
        loaded = load(program).program
        assert loaded.strip() in program
        assert loaded.count("\n") == program.count("\n")


@pytest.mark.parametrize(
    "spelling", ['memref.global "private" constant @g', 'memref.global\n"private" @g', "memref.global\nconstant @g"]
)
def test_ops_beside_the_function_are_kept(spelling):
    text = f"""{spelling} : memref<f32> = dense<1.5>
func.func @main() -> f32 {{
  %g = memref.get_global @g : memref<f32>
  %value = memref.load %g[] : memref<f32>
  return %value : f32
}}"""
    assert read(text).run()[0] == 1.5


def test_strings_keep_their_text():
    words = "func @f\xa0\u201c loc(x) error: `mhlo.add` // -----"
    stage = read(CLEAN.replace("-> tensor<3xf32> {", f'-> tensor<3xf32> attributes {{note = "{words}"}} {{'))
    assert stage._module.symbols["double"].attributes["note"] == words


@pytest.mark.parametrize("separator", ["\n", "\n// -----\n", "```\nand\n```\n"])
def test_entry_chooses_among_functions(separator):
    text = CLEAN + separator + (OTHER.partition("\n")[2] if separator == "\n" else OTHER)
    with pytest.raises(UsageError, match="@double, @square"):
        read(text)
    with pytest.raises(UsageError, match="no function @cube.*@double, @square"):
        read(text, entry="cube")
    assert read(text, entry="square").run([1, 2, 3])[0].tolist() == [1, 4, 9]
    assert read(text, entry="@double").run([1, 2, 3])[0].tolist() == [2, 4, 6]


def test_a_broken_chunk_does_not_spoil_the_others():
    assert read(f"func.func @broken( {{\n// -----\n{CLEAN}", entry="double").valid


def test_chunks_that_share_a_name_are_numbered():
    text = f"{CLEAN}// -----\n{CLEAN.replace('addf', 'mulf')}"
    with pytest.raises(UsageError, match="@double, @double_2"):
        read(text)
    assert read(text, entry="double_2").run([1, 2, 3])[0].tolist() == [1, 4, 9]


def function_of(op, argument="tensor<2x3xf32>", result="tensor<2x3xf32>"):
    return f"func @f(%x: {argument}) -> {result} {{\n  %y = {op}\n  return %y : {result}\n}}"


X = np.arange(6, dtype=np.float32).reshape(2, 3)
OLD = [
    ('"mhlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>} : (tensor<2x3xf32>) -> tensor<3x2xf32>', X.T),
    (
        '"mhlo.slice"(%x) {limit_indices = dense<2> : tensor<2xi64>, start_indices = dense<0> : tensor<2xi64>, '
        "strides = dense<1> : tensor<2xi64>} : (tensor<2x3xf32>) -> tensor<2x2xf32>",
        X[:, :2],
    ),
    ("tensor.expand_shape %x [[0, 1], [2]] : tensor<2x3xf32> into tensor<1x2x3xf32>", X[None]),
    ('"tosa.reduce_sum"(%x) {axis = 0 : i64} : (tensor<2x3xf32>) -> tensor<1x3xf32>', X.sum(0, keepdims=True)),
    ('"tosa.const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>', np.ones(2)),
    ('"std.addf"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>', X + X),
    ("arith.maxf %x, %x : tensor<2x3xf32>", X),
]


@pytest.mark.parametrize(("op", "expected"), OLD)
def test_old_spellings_keep_their_meaning(op, expected):
    stage = read(function_of(op, result=f"tensor<{'x'.join(map(str, expected.shape))}xf32>"))
    np.testing.assert_array_equal(stage.run(X)[0], expected)


@pytest.mark.parametrize(
    "values", ["dense_resource<__elided__>", 'opaque<"elided_large_const", "0xDEADBEEF">', "dense<[[1.0, ...]]>"]
)
def test_elided_constants_lower_and_are_said_to_be_made_up(values):
    trace = irviz.lower(function_of(f"arith.constant {values} : tensor<2x3xf32>"), to="linalg")
    verdict = trace.check()
    assert trace.failure is None
    assert verdict.outcome == "agrees"
    assert "made them up" in verdict.explanation


@pytest.mark.parametrize("between", ["\n", "\n```\nThe weights:\n```\n"])
def test_dense_resource_weights_are_read(between):
    blob = np.array([1.5, -2] * 100, np.float32).tobytes().hex()
    function = function_of("arith.constant dense_resource<w> : tensor<200xf32>", result="tensor<200xf32>")
    section = f'{{-#\n  dialect_resources: {{\n    builtin: {{\n      w: "0x04000000{blob}"\n    }}\n  }}\n#-}}\n'
    assert read(function + between + section).run(X)[0].tolist() == [1.5, -2] * 100


@pytest.mark.parametrize("name", ["a.mlir", "a b.TXT"])
def test_files_by_path_and_by_name(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(CLEAN.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read(path).text == read(str(path)).text == read(CLEAN).text


def test_bytecode(tmp_path):
    from torch_mlir import ir

    with (tmp_path / "a.mlirbc").open("wb") as file:
        ir.Module.parse(CLEAN, ir.Context()).operation.write_bytecode(file)
    assert read(str(tmp_path / "a.mlirbc")).run([1, 2, 3])[0].tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (CLEAN.encode("utf-16")[:-1], "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "UTF-16"),
        (f"{CLEAN}// café".encode("latin-1"), "line 11 has the byte 0xE9"),
        (b"ML\xefR junk", "Cannot read"),
        ("", "empty"),
        ("// only this", "only comments"),
        ("model.pt", "no MLIR in this text"),
        ("missing.mlir", "No such file"),
        (None, "NoneType"),
        (np.sin, "from_torch"),
    ],
)
def test_what_cannot_be_read_says_why(source, words):
    with pytest.raises(SourceError, match=words):
        read(source)


@pytest.mark.parametrize("opener", ["[", "tuple<", "{a = "])
def test_deep_nesting_is_refused_before_the_parser_sees_it(opener):
    with pytest.raises(LimitExceeded, match="nested"):
        load(f"func.func @f() attributes {{a = {opener * 100_000}")


def test_a_large_source_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "SOURCE_BYTES", 100)
    (tmp_path / "a.mlir").write_text(CLEAN)
    for attempt in (CLEAN, tmp_path / "a.mlir"):
        with pytest.raises(LimitExceeded, match="SOURCE_BYTES"):
            load(attempt)
    with pytest.raises(LimitExceeded):
        from_stream(io.BytesIO(CLEAN.encode()), "Standard input")


PIECES = [
    *CLEAN.splitlines(),
    "```",
    "// -----",
    "error: no",
    "note: see current operation: ",
    "^",
    "> ",
    '"',
    "`",
    "(",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["\n", ""])), max_size=12))
def test_any_shuffle_is_read_or_refused_in_words(pieces):
    try:
        stage = read("".join(piece + end for piece, end in pieces))
    except irviz.IrvizError as error:
        assert len(str(error)) > 20
    else:
        assert "func" in stage.text


FOREIGN_ATTRIBUTE = "{dimensions = dense<[1, 2]> : tensor<2xi64>}"


def test_a_valid_program_keeps_its_attributes_whatever_a_comment_says():
    text = f"""// from stablehlo.
    func.func @f(%x: f32) -> f32 {{
      %y = arith.negf %x {FOREIGN_ATTRIBUTE} : f32
      return %y : f32
    }}"""
    assert FOREIGN_ATTRIBUTE in irviz.lower(text, passes=[]).stages[0].text


def test_an_old_spelling_is_changed_only_in_its_own_dialect():
    text = f"""func.func @f(%x: tensor<2xf32>, %zero: tensor<f32>, %n: f32) -> (tensor<f32>, f32) {{
      %sum = "stablehlo.reduce"(%x, %zero) ({{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %c = arith.addf %a, %b {FOREIGN_ATTRIBUTE} : tensor<f32>
        stablehlo.return %c : tensor<f32>
      }}) {{dimensions = dense<0> : tensor<1xi64>}} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
      %y = arith.negf %n {FOREIGN_ATTRIBUTE} : f32
      return %sum, %y : tensor<f32>, f32
    }}"""
    stage = irviz.lower(text, passes=[]).stages[0]
    assert stage.valid and stage.text.count(FOREIGN_ATTRIBUTE) == 2


@pytest.mark.parametrize("name", ["__elided__", "_weights"])
def test_an_onnx_constant_may_have_lost_its_resource(name):
    type_ = "!torch.vtensor<[4],f32>"
    verdict = irviz.lower(
        f"""func.func @f(%x: {type_}) -> {type_} attributes {{torch.onnx_meta.opset_version = 17 : si64}} {{
          %w = torch.operator "onnx.Constant"() {{torch.onnx.value = dense_resource<{name}> : tensor<4xf32>}}
            : () -> {type_}
          %r = torch.operator "onnx.Mul"(%x, %w) : ({type_}, {type_}) -> {type_}
          return %r : {type_}
        }}"""
    ).check()
    assert verdict.outcome == "agrees" and "irviz made them up" in verdict.explanation


def two_weights(rest):
    adding = """func.func @f() -> (tensor<2xf32>, tensor<4xf32>) {
      %a = arith.constant dense_resource<a.0> : tensor<2xf32>
      %b = arith.constant dense_resource<b.0> : tensor<4xf32>
      return %a, %b : tensor<2xf32>, tensor<4xf32>
    }"""
    return f'{adding}\n{{-#\n  dialect_resources: {{\n    builtin: {{\n a.0: "0x040000000000803F00000040",\n{rest}'


@pytest.mark.parametrize("rest", ['b.0: "0x04000000A1B..."\n }\n }\n#-}', 'b.0: "0x04000000A1B', "...\n}}\n#-}", ""])
def test_weights_that_were_cut_short_are_made_up_and_the_others_kept(rest):
    verdict = irviz.lower(two_weights(rest)).check()
    assert verdict.outcome == "agrees" and "values of 1 constant" in verdict.explanation
    assert verdict.expected[0].tolist() == [1, 2]


def test_a_resource_of_the_wrong_length_is_not_made_up():
    verdict = irviz.lower(two_weights('b.0: "0x040000000000803F" } } #-}')).check()
    assert verdict.outcome == "incomplete" and "take 16 bytes, but its resource has 4" in verdict.explanation
