- id: tosa-validate
  name: tosa-validate
  description: Check that models and TOSA graphs conform to a device or a TOSA target.
  entry: tosa-validate check
  language: python
  files: (?i)\.(tflite|lite|litert|tosa|pte|litertlm|task|mlir|vgf|spv)$
  require_serial: true
