"""How much of a message is read. Any stranger can write one, so each cost has a ceiling."""

# Most mail is fetched whole within this. A longer message is abridged to its headers and text.
FETCH_BYTES = 64 * 1024

# The most that is read of a message. Shops' HTML can have more than FETCH_BYTES of markup before its text.
READ_BYTES = 256 * 1024

# Fits in FETCH_BYTES at six bytes a character, so the encoding does not decide where long text is cut.
MAX_TEXT = 10_000

# Each is several times what real mail reaches. A message past one of them is not sorted.
MAX_HEADERS = 1000
MAX_ENCODED_WORDS = 1000  # each may need its charset guessed
MAX_DEPTH = 30
MAX_PARTS = 500
