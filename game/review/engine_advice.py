"""What the console, `doctor` and `review` say when there is no engine."""

WHAT_AN_ENGINE_ADDS = (
    "There is no chess engine, so Boardcast's own network judges the moves. An engine sees deeper tactics, and makes "
    "reviews, evaluations and traps more reliable"
)
HOW_TO_GET_AN_ENGINE = (
    "Stockfish is free: run `sudo apt install stockfish` on Debian or Ubuntu, or `brew install stockfish` on a Mac, "
    "and start Boardcast again. On Windows, download it from stockfishchess.org and add `--engine` with its path."
)
ENGINE_ADVICE = f"{WHAT_AN_ENGINE_ADDS}. {HOW_TO_GET_AN_ENGINE}"
