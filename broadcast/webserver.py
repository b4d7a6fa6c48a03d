"""Uvicorn, as one task among others."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI

MAX_INCOMING_MESSAGE = 1024
"""Bytes. Viewers have nothing to say."""
SHUTDOWN_TIMEOUT = 2


@asynccontextmanager
async def serve_app(app: FastAPI, listener: socket.socket) -> AsyncIterator[None]:
    """Off the main thread, uvicorn leaves signals alone."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        ws_max_size=MAX_INCOMING_MESSAGE,
        ws_per_message_deflate=False,  # It doubles the cost of each message to each viewer.
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT,
    )
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving
