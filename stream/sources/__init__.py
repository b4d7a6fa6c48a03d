"""One module for each kind of frame source. Read `factory.py` first: it lists the kinds, and says how to add one.

- `video_file.py`, `joined_videos.py` and `images.py` read recordings, and `file_dates.py` dates them.
- `network.py` reads RTSP, RTMP, MJPEG and HLS cameras, with `protocols.py`, `packet_reader.py`, `hls.py` and
  `https_playlist.py`.
- `usb.py` reads USB cameras, and `usb_devices.py` lists them.
- `webrtc/` receives video from phones and OBS.
"""
