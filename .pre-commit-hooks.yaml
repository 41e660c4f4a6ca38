- id: tosa-validate
  name: tosa-validate
  description: Check that TFLite models and TOSA graphs conform to a TOSA target.
  entry: tosa-validate check
  language: python
  files: \.(tflite|tosa)$
  require_serial: true
