"""The hall's MQTT broker: boards go out to its displays, and its clocks come in."""

from .venue import Venue

__all__ = ["Venue"]
