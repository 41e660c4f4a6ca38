"""The generator of legal and illegal graphs, and the conformance suite that is made from it.

`choices` and `draft` hold one node in the making, `recipes` and `assembly` finish it, and `faults` spoil it.
`generator` drives them, `structure` adds the rules about whole graphs, and `single` serves the hypothesis strategies.

`data` gives a node its numbers, and `examples` runs it. `variations` chooses the nodes to run by their `coverage`, at
many `sizes` and in `network_forms`, and `bundles` puts them side by side. `graphs` joins several, and
`device_limits` finds both sides of a device's limits. `contents` lists the cases, `labels` checks them, and
`folder` writes them in Arm's `layout`.
"""
