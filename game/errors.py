"""The one exception that Boardcast raises for input that it cannot use."""


class BoardcastError(Exception):
    """Bad input or a missing resource. The message is one line, names the cause and holds no password."""
