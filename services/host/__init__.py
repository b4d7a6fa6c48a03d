"""What a server needs from the machine that it runs on: sockets, certificates, signals, threads, memory and sleep.

Read `listener.py` first. `certificate.py` and `network_switch.py` work with it, and each other module stands alone.
"""
