"""Video from phones and OBS, which connect by WebRTC.

Read `source.py` first. `ice.py` has its sockets, `decoder.py` decodes the frames, and `bandwidth.py` keeps the bit
rate that a phone is allowed from falling while its board is still.
"""
