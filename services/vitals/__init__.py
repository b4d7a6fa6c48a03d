"""`/healthz` and `/metrics`: what a process says of itself."""

from .routes import VitalsRoutes
from .signs import Vitals

__all__ = ["Vitals", "VitalsRoutes"]
