"""Frames from video files, photos and live cameras, and the choice of the frames that are worth reading.

Read `source.py` and `frame.py` first. `sources/` has one module for each kind of source, and its `factory.py` says how
to add one. `latest_frame.py` and `reconnect.py` are the base classes of live cameras. `motion.py` picks the frames
that go on to the neural networks, and `time_lapse.py` adds those of a video that is faster than life.
"""
