"""Bundles of TFLite models: LiteRT-LM's, and MediaPipe's zip archives."""
