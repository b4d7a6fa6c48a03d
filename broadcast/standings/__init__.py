"""An event's standings, and exchanging results with pairing programs. Boardcast does not pair.

Read `crosstable` first: it gathers who played whom, from our games and from imported results, as one audience sees
them. `table` ranks that with `tie_breaks` and `teams`, and `trf_writer` writes it for FIDE. `importer` takes a results
file in, and `comparison` decides what each of its games means for ours.
"""
