"""MLIR text of our own, and short ways to read it."""

import io

from tosa_validator import validate
from tosa_validator.formats.mlir.reader import read_graph
from tosa_validator.formats.mlir.writer import write_graph
from tosa_validator.graph.nodes import Region, Tensor

F = "tensor<2xf32>"
FLAG = "tensor<i1>"


def read(text):
    return read_graph(text.encode() if isinstance(text, str) else text)


def written(graph):
    file = io.BytesIO()
    write_graph(graph, file)
    return file.getvalue()


def check(text, target=None):
    return validate(text.encode(), target=target)


def rules(text, target=None):
    return [finding.rule for finding in check(text, target).findings]


def function(body, arguments=f"%x: {F}"):
    """A function that returns nothing. Its body starts on line 2."""
    return f"func.func @main({arguments}) {{\n{body}\n  return\n}}\n"


def constant(value, type):
    return function(f'%0 = "tosa.const"() <{{values = {value} : {type}}}> : () -> {type}', "")


def outline(graph):
    """All that a graph means, in a form that compares equal whatever the names and the order of the nodes."""
    return [_attributes(node) for node in graph.variables], [_region(region) for region in graph.entries]


def _region(region):
    meanings = {tensor: ("input", index, *_tensor(tensor)) for index, tensor in enumerate(region.inputs)}

    def meaning(tensor):
        return _tensor(tensor) if tensor.data else meanings[tensor]

    effects = []
    for node in region.nodes:
        call = (node.op, _attributes(node), [meaning(tensor) for tensor in node.inputs])
        meanings |= {tensor: (call, index, *_tensor(tensor)) for index, tensor in enumerate(node.outputs)}
        effects += [] if node.outputs else [call]
    return effects, [meaning(tensor) for tensor in region.outputs]


def _tensor(tensor):
    return tensor.dtype, tensor.shape, tensor.data and bytes(tensor.data.raw())


def _attributes(node):
    def plain(value):
        return _region(value) if isinstance(value, Region) else _tensor(value) if isinstance(value, Tensor) else value

    defaults = (("nan_mode", "PROPAGATE"), ("local_bound", False))
    return {name: plain(value) for name, value in node.attributes.items() if (name, value) not in defaults}


_POOL = "(tensor<1x4x4x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x1xi8>"
_RESCALE = "(tensor<1x2x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x1xi8>"
_RESHAPE = "(tensor<1x2x2x1xi8>, !tosa.shape<1>) -> tensor<4xi8>"
_V = "tensor<4xi8>"

# One graph, as the releases up to 2026.8 print it.
WITH_DICTIONARIES = f"""
module {{
  tosa.variable @"the state" = dense<[1, 2, 3, 4]> : {_V}
  func.func @main(%x: tensor<1x4x4x1xi8> {{tosa.tensor_name = "x"}}, %c: {FLAG}) -> ({_V} {{a.b}}) {{
    %zp = "tosa.const"() <{{values = dense<0> : tensor<1xi8>}}> : () -> tensor<1xi8>
    %m = "tosa.const"() <{{values = dense<1073741824> : tensor<1xi32>}}> : () -> tensor<1xi32>
    %s = "tosa.const"() <{{values = dense<30> : tensor<1xi8>}}> : () -> tensor<1xi8>
    %n = tosa.const_shape  {{values = dense<4> : tensor<1xindex>}} : () -> !tosa.shape<1>
    %0 = tosa.avg_pool2d %x, %zp, %zp {{acc_type = i32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>,
        stride = array<i64: 2, 2>}} : {_POOL}
    %1 = tosa.rescale %0, %m, %s, %zp, %zp {{input_unsigned = false, output_unsigned = false, per_channel = false,
        rounding_mode = DOUBLE_ROUND, scale32 = true}} : {_RESCALE}
    %2 = tosa.reshape %1, %n : {_RESHAPE}
    %3 = tosa.cond_if %c (%a = %2) : {FLAG} ({_V}) -> {_V} {{
    ^bb0(%a: {_V}):
      %4 = tosa.clamp %a {{max_val = 6 : i8, min_val = -3 : i8}} : ({_V}) -> {_V}
      tosa.yield %4 : {_V}
    }} else {{
    ^bb0(%a: {_V}):
      %4 = tosa.variable_read @"the state" : {_V}
      tosa.yield %4 : {_V}
    }}
    %5:2 = tosa.while_loop (%a = %c, %b = %3) : ({FLAG}, {_V}) -> ({FLAG}, {_V}) {{
      tosa.yield %a : {FLAG}
    }} do {{
    ^bb0(%a: {FLAG}, %b: {_V}):
      %6 = tosa.logical_not %a : ({FLAG}) -> {FLAG}
      %7 = tosa.reverse %b {{axis = 0 : i32}} : ({_V}) -> {_V}
      tosa.yield %6, %7 : {FLAG}, {_V}
    }}
    tosa.variable_write @"the state", %5#1 : {_V}
    return %5#1 : {_V}
  }}
}}
"""

# As 2026.11 prints it, with aliases and locations.
WITH_KEYWORDS = f"""
#file = loc("a }} file":1:2)
!v = {_V}
module @named {{
  tosa.variable @"the state" = dense<"0x01020304"> : !v loc(#later)
  func.func public @main(%x: tensor<1x4x4x1xi8> loc("x"(#file)), %c: {FLAG}) -> !v attributes {{a.b = {{c = [1]}}}} {{
    %zp = tosa.const  values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>  // a comment with a "
    %m = tosa.const  values(dense<0x40000000> : tensor<1xi32>) : () -> tensor<1xi32>
    %s = tosa.const  values(dense_resource<shift> : tensor<1xi8>) : () -> tensor<1xi8>
    %n = tosa.const_shape  values(dense<[4]> : tensor<1xindex>) : () -> !tosa.shape<1>
    %0 = tosa.avg_pool2d %x, %zp, %zp kernel([2, 2]) stride([2, 2]) pad([0, 0, 0, 0]) acc_type(i32) : {_POOL}
    %1 = tosa.rescale %0, %m, %s, %zp, %zp scale32(true) rounding_mode<DOUBLE_ROUND> per_channel(false)
        input_unsigned(false) output_unsigned(false) : {_RESCALE} loc(fused<"x">["a", callsite(#file at #file)])
    %2 = tosa.reshape %1, %n : {_RESHAPE}
    %3 = tosa.cond_if %c (%a = %2) : {FLAG} (!v) -> !v {{
    ^bb0(%a: !v loc(unknown)):
      %4 = tosa.clamp %a min_val(-3 : i8) max_val(6 : i8) {{other.note = "x"}} : (!v) -> !v
      tosa.yield %4 : !v
    }} else {{
    ^bb0(%a: !v):
      %4 = tosa.variable_read @"the state" : !v
      tosa.yield %4 : !v
    }} {{other.note}}
    %flag, %last = tosa.while_loop (%a = %c, %b = %3) : ({FLAG}, !v) -> ({FLAG}, !v) {{
      tosa.yield %a : {FLAG}
    }} do {{
    ^bb0(%a: {FLAG}, %b: !v):
      %6 = tosa.logical_not %a : ({FLAG}) -> {FLAG}
      %7 = tosa.reverse %b axis(0) : (!v) -> !v
      tosa.yield %6, %7 : {FLAG}, !v
    }} attributes {{other.note}} loc(#file)
    tosa.variable_write @"the state", %last : !v
    func.return %last : !v loc(#file)
  }} loc(#file)
}}
#later = loc(unknown)
{{-#
  dialect_resources: {{ builtin: {{ shift: "0x010000001E" }} }}
#-}}
"""

GENERIC = f"""
"builtin.module"() ({{
  "tosa.variable"() <{{initial_value = dense<[1, 2, 3, 4]> : {_V}, sym_name = "the state", type = i8,
      var_shape = dense<4> : tensor<1xindex>}}> : () -> ()
  "func.func"() <{{function_type = (tensor<1x4x4x1xi8>, {FLAG}) -> {_V}, sym_name = "main"}}> ({{
  ^bb0(%x: tensor<1x4x4x1xi8>, %c: {FLAG}):
    %zp = "tosa.const"() <{{values = dense<0> : tensor<1xi8>}}> : () -> tensor<1xi8>
    %m = "tosa.const"() <{{values = dense<1073741824> : tensor<1xi32>}}> : () -> tensor<1xi32>
    %s = "tosa.const"() {{values = dense<30> : tensor<1xi8>}} : () -> tensor<1xi8>
    %n = "tosa.const_shape"() <{{values = dense<4> : tensor<1xindex>}}> : () -> !tosa.shape<1>
    %0 = "tosa.avg_pool2d"(%x, %zp, %zp) <{{acc_type = i32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>,
        stride = array<i64: 2, 2>}}> : {_POOL}
    %1 = "tosa.rescale"(%0, %m, %s, %zp, %zp) <{{input_unsigned = false, output_unsigned = false, per_channel = false,
        rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, scale32 = true}}> : {_RESCALE}
    %2 = "tosa.reshape"(%1, %n) : {_RESHAPE}
    %3 = "tosa.cond_if"(%c, %2) ({{
    ^bb0(%a: {_V}):
      %4 = "tosa.clamp"(%a) <{{max_val = 6 : i8, min_val = 253 : i8, nan_mode = #tosa.nan_mode<PROPAGATE>}}>
          : ({_V}) -> {_V}
      "tosa.yield"(%4) : ({_V}) -> ()
    }}, {{
    ^bb0(%a: {_V}):
      %4 = "tosa.variable_read"() <{{name = "the state"}}> : () -> {_V}
      "tosa.yield"(%4) : ({_V}) -> ()
    }}) : ({FLAG}, {_V}) -> {_V}
    %5:2 = "tosa.while_loop"(%c, %3) ({{
    ^bb0(%a: {FLAG}, %b: {_V}):
      "tosa.yield"(%a) : ({FLAG}) -> ()
    }}, {{
    ^bb0(%a: {FLAG}, %b: {_V}):
      %6 = "tosa.logical_not"(%a) : ({FLAG}) -> {FLAG}
      %7 = "tosa.reverse"(%b) <{{axis = 0 : i32}}> : ({_V}) -> {_V}
      "tosa.yield"(%6, %7) : ({FLAG}, {_V}) -> ()
    }}) : ({FLAG}, {_V}) -> ({FLAG}, {_V})
    "tosa.variable_write"(%5#1) <{{name = "the state"}}> : ({_V}) -> ()
    "func.return"(%5#1) : ({_V}) -> ()
  }}) : () -> ()
}}) : () -> ()
"""

FORMS = {"dictionaries": WITH_DICTIONARIES, "keywords": WITH_KEYWORDS, "generic": GENERIC}
