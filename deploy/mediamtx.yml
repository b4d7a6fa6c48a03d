# Takes RTSP from cameras that push, at any path. The passwords come from docker-compose.yml, by the users' order here.
rtspAddress: 0.0.0.0:8554
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
metrics: true
metricsAddress: 0.0.0.0:9998

# A camera may not read: the video shows the present, which the delay hides.
authInternalUsers:
  - user: camera
    permissions: [{action: publish}]
  - user: boardcast
    permissions: [{action: read}]
  - user: metrics
    permissions: [{action: metrics}]

pathDefaults:
  overridePublisher: false  # A camera with a mistyped path must not take another table's place.
paths:
  all_others:
