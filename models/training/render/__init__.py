"""A ray tracer for chess boards, and the piece sets, hands and rooms that it draws."""
