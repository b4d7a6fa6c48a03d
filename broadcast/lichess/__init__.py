"""Pushing rounds to Lichess broadcasts."""

from .pusher import Pusher

__all__ = ["Pusher"]
