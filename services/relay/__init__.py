"""The relay: the link from the main server in the hall to a read-only public broadcaster, and that broadcaster.

Read `protocol` first, for what crosses the link. The main server's end is `sender`, with `url`, `connect` and
`fetch_proxy`. The public broadcaster is `server`, with `receiver`, `replica`, `replica_store` and `routes`.
`on_air` and `analyses` fetch what those routes need from the main server.
"""
