"""What viewers see: the HTTP and websocket API, and the page."""
