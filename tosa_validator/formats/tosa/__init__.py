"""The .tosa flatbuffer: `reader.read_graph` and `writer.write_graph`."""
