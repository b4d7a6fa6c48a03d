"""Reads pairings from the files that pairing programs, sensor boards and spreadsheets write.

Read `formats` first: it has the table of formats, and says how to add one. Each format's reader
gives a `ParsedFile`, `rounds` checks that and makes rounds of it, and `preview` is the entry point.
`results` is the entry point for the same files' results.
`table`, `columns`, `teams` and `header_words` are shared by the CSV and Excel readers.
"""
