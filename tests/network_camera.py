"""A real RTSP server on loopback, to which FFmpeg plays a clip over and over."""

import subprocess

from mien.mqtt.embedded_broker import free_port
from support import wait_until

H264 = "-c:v libx264 -preset ultrafast -tune zerolatency"
SERVER_CONFIG = """
rtspAddress: 127.0.0.1:{port}
rtspsAddress: 127.0.0.1:{tls_port}
rtspEncryption: optional
rtspServerKey: key.pem
rtspServerCert: certificate.pem
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
paths: {{cam: {{}}}}
authInternalUsers:
- {{user: me, pass: hunter2, permissions: [{{action: publish}}, {{action: read}}]}}
"""
SELF_SIGNED = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=camera"
    " -addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
)


class NetworkCamera:
    def __init__(self, start, folder):
        self._start = start
        self._folder = folder
        self._port = free_port()
        self.tls_port = free_port()
        self.url = f"rtsp://me:hunter2@127.0.0.1:{self._port}/cam"
        self.certificate = folder / "certificate.pem"
        subprocess.run(SELF_SIGNED.split(), cwd=folder, check=True, capture_output=True)
        config = SERVER_CONFIG.format(port=self._port, tls_port=self.tls_port)
        (folder / "mediamtx.yml").write_text(config)

    def play(self, clip, encoding=f"{H264} -g 6"):
        """Returns the server's process."""
        server = self._start("mediamtx", "mediamtx.yml", cwd=self._folder)
        wait_until(lambda: "[RTSPS] listener opened" in server.stdout)
        looped = ["-nostdin", "-re", "-stream_loop", "-1", "-i", clip]
        sent = ["-f", "rtsp", "-rtsp_transport", "tcp", self.url]
        self._start("ffmpeg", *looped, *encoding.split(), *sent)
        wait_until(lambda: "is publishing" in server.stdout)
        return server
